"""Codex CLI: its hooks, its rollouts and its settings."""

HOME_VARIABLE = "CODEX_HOME"
