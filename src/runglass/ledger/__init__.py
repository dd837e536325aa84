"""Takes facts into the store, each once, and keeps what is derived from them up to date."""
