"""Claude Code: its hooks, transcripts and settings."""

HOME_VARIABLE = "CLAUDE_CONFIG_DIR"
