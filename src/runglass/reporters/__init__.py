"""The reporter protocol, the outbox and the built-in destinations."""
