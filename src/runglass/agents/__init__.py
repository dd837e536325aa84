"""An agent is a folder here; `protocol.py` says what the folder holds. `emit` imports this list."""

# The folder's name, which facts carry, to the word that users type and the name that they read.
AGENTS = {
    "claude_code": ("claude", "Claude Code"),
    "codex": ("codex", "Codex"),
    "gemini": ("gemini", "Gemini CLI"),
    "cursor": ("cursor", "Cursor"),
}
