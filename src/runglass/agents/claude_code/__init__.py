"""Claude Code: its hooks, transcripts and settings."""
