"""Where Codex keeps its rollouts: `sessions/YYYY/MM/DD/` and the flat `archived_sessions/`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from runglass import limits
from runglass.agents.codex import HOME_VARIABLE
from runglass.agents.codex.tools import thread_of
from runglass.agents.files import walk

SHELVES = ("sessions", "archived_sessions")
_SESSION = re.compile(rb'"session_id":"([0-9a-f-]{36})"')


def config_folder() -> Path:
    return Path(os.environ.get(HOME_VARIABLE) or Path.home() / ".codex").expanduser()


def find(folder: str, unreadable: list[str]) -> Iterator[tuple[str, str]]:
    # Codex's own folder also holds whole checkouts (`worktrees/`), which are not searched.
    own = any(os.path.exists(os.path.join(folder, name)) for name in ("config.toml", *SHELVES))
    for top in [os.path.join(folder, shelf) for shelf in SHELVES] if own else [folder]:
        for path in walk(top, (".jsonl", ".jsonl.zst"), unreadable):
            if os.path.basename(path).startswith("rollout-"):
                yield path, thread_of(path)


def around(transcript: str) -> tuple[str | None, list[str]]:
    """A subagent's rollout lies anywhere, but its own hooks name it."""
    shelf = next((folder for folder in Path(transcript).parents if folder.name in SHELVES), None)
    return str(shelf.parent) if shelf else None, [transcript, *_parents_beside(transcript)]


def _parents_beside(transcript: str) -> list[str]:
    """A review starts and ends in its parent's rollout, which none of its hooks names."""
    if not os.path.isfile(transcript):
        return []
    try:
        with open(transcript, "rb") as file:
            named = _SESSION.search(file.read(limits.ROLLOUT_IDS_BYTES))
    except OSError:
        return []
    if named is None or (session := named[1].decode()) in transcript:
        return []
    return [str(path) for path in Path(transcript).parent.glob(f"rollout-*-{session}.jsonl")]
