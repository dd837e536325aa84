"""Codex CLI: its hooks, its rollouts and its settings."""
