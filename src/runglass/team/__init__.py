"""Members, tokens, login and ingest."""
