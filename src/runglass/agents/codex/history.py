"""Where Codex keeps its rollouts: `sessions/YYYY/MM/DD/` and the flat `archived_sessions/`."""

import os
from collections.abc import Iterator
from pathlib import Path

from runglass.agents.files import walk

SHELVES = ("sessions", "archived_sessions")
_THREAD_ID_CHARS = 36


def config_folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").expanduser()


def find(folder: str, unreadable: list[str]) -> Iterator[tuple[str, str]]:
    # Codex's own folder also holds whole checkouts (`worktrees/`), which are not searched.
    own = any(os.path.exists(os.path.join(folder, name)) for name in ("config.toml", *SHELVES))
    for top in [os.path.join(folder, shelf) for shelf in SHELVES] if own else [folder]:
        for path in walk(top, (".jsonl", ".jsonl.zst"), unreadable):
            if os.path.basename(path).startswith("rollout-"):
                yield path, thread_of(path)


def thread_of(path: str) -> str:
    """A rollout is named `rollout-<time>-<thread id>`."""
    return os.path.basename(path).partition(".")[0][-_THREAD_ID_CHARS:]


def around(transcript: str) -> tuple[str | None, list[str]]:
    """A subagent's rollout lies anywhere, but its own hooks name it."""
    shelf = next((folder for folder in Path(transcript).parents if folder.name in SHELVES), None)
    return str(shelf.parent) if shelf else None, [transcript]
