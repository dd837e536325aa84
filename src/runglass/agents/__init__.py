"""An agent is a folder here; `protocol.py` says what the folder holds. `emit` imports this list."""

# The folder's name, which facts carry, to the word that users type and the name that they read.
AGENTS = {
    "claude_code": ("claude", "Claude Code"),
    "codex": ("codex", "Codex"),
    "gemini": ("gemini", "Gemini CLI"),
    "cursor": ("cursor", "Cursor"),
}


def home_variables() -> list[str]:
    """The variables that move agents' files. An agent's `__init__.py` names its own as `HOME_VARIABLE`."""
    packages = [__import__(f"{__name__}.{agent}", fromlist=["HOME_VARIABLE"]) for agent in AGENTS]
    return [package.HOME_VARIABLE for package in packages if hasattr(package, "HOME_VARIABLE")]
