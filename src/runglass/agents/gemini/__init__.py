"""Gemini CLI: its hooks, its chat logs and its settings."""

HOME_VARIABLE = "GEMINI_CLI_HOME"
