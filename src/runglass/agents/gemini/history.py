"""Where Gemini CLI keeps its chats: `tmp/<project>/chats/`, with a session's subagents in a folder there."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path

from runglass.agents.files import walk
from runglass.agents.gemini import HOME_VARIABLE

# Older clients wrote each chat as one JSON document.
_ENDINGS = (".jsonl", ".json")
# A chat's name ends in this much of its session's id.
_SHORT_ID_CHARS = 8


def config_folder() -> Path:
    return Path(os.environ.get(HOME_VARIABLE) or Path.home()).expanduser() / ".gemini"


def find(folder: str, unreadable: list[str]) -> Iterator[tuple[str, str]]:
    # Gemini's own folder also holds extensions and copies of repositories, which are not searched.
    own = os.path.basename(os.path.normpath(folder)) == ".gemini"
    for path in walk(os.path.join(folder, "tmp") if own else folder, _ENDINGS, unreadable):
        if session := _short_id(path):
            yield path, session


def around(transcript: str) -> tuple[str | None, list[str]]:
    """No hook names a subagent's chat, and after a resume the first hook may name a file that is not kept."""
    chats, session = Path(transcript).parent, _short_id(transcript)
    if chats.name != "chats" or not session:
        return None, []
    paths = [*chats.glob(f"session-*{glob.escape(session)}.json*"), *chats.glob(f"{glob.escape(session)}*/*")]
    folder = chats.parent.parent
    return (
        str(folder.parent) if folder.name == "tmp" else None,
        sorted({transcript, *(str(path) for path in paths if path.suffix in _ENDINGS)}),
    )


def parent_of(path: str) -> str | None:
    """The session that a subagent's chat belongs to: `chats/<session id>/<subagent id>.jsonl`."""
    above, folder = os.path.split(os.path.dirname(path))
    return folder if os.path.basename(above) == "chats" else None


def _short_id(path: str) -> str | None:
    folder, name = os.path.split(path)
    if name.startswith("session-") and os.path.basename(folder) == "chats":
        return name.partition(".")[0][-_SHORT_ID_CHARS:]
    parent = parent_of(path)
    return parent and parent[:_SHORT_ID_CHARS]


def working_folder(path: str) -> str | None:
    """The project's folder, which Gemini notes beside `chats/`. Without the note, only its name."""
    project = Path(path).parents[2 if parent_of(path) else 1]
    try:
        return (project / ".project_root").read_text(errors="replace").strip() or None
    except OSError:
        # The oldest clients named the folder by a hash.
        return None if len(project.name) == 64 else project.name
