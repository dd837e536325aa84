"""Gemini CLI: its hooks, its chat logs and its settings."""
