"""A rollout's first line, which says whose it is. It names a folder, so it is read again, never stored."""

from typing import Any, NamedTuple

from runglass import limits
from runglass.agents.codex.lines import LINES, Line
from runglass.agents.codex.tools import thread_of
from runglass.agents.jsonl import decode
from runglass.agents.times import time_of
from runglass.capture.policy import clean


class Head(NamedTuple):
    thread: str
    at: int
    session: str  # For a subagent, its parent's.
    role: str | None = None  # Only a subagent has one.
    folder: str | None = None
    branch: str | None = None
    commit: str | None = None
    forked_from: str | None = None
    version: str | None = None
    entrypoint: str | None = None
    # A subagent's file starts with a replay of its parent's, false ending included.
    first_ordinal: int = 0


def head_of(path: str, decoded: list[Line], resumed: bool) -> Head | None:
    """None until the file has a line with a time."""
    for line in decoded:
        if line.payload and (at := time_of(line.timestamp)):
            head = _described(_first_line(path) if resumed else line)
            # A damaged first line must not cost the tokens of the whole file.
            thread = clean(thread_of(path))
            return head or Head(thread, at, thread)
    return None


def _first_line(path: str) -> Line | None:
    with open(path, "rb") as file:
        lines = iter(lambda: file.readline(limits.MAX_LINE_BYTES), b"")
        return next((line for text in lines if (line := decode(LINES, text)) and line.payload), None)


def _nested(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _name(*choices: object) -> str | None:
    return next((clean(choice) for choice in choices if isinstance(choice, str) and choice), None)


def _described(line: Line | None) -> Head | None:
    if not (line and line.type == "session_meta" and (meta := line.payload)):
        return None
    thread, at = _name(meta.id), time_of(line.timestamp)
    if not (thread and at):
        return None
    origin = _nested(meta.source, "subagent")
    spawn = _nested(origin, "thread_spawn")
    root = meta.session_id if meta.session_id != meta.id else None
    parent = _name(root, meta.parent_thread_id, _nested(spawn, "parent_thread_id"))
    role = _name(_nested(spawn, "agent_role"), _nested(origin, "other"), origin, "default")
    return Head(
        thread,
        at,
        session=parent or thread,
        role=role if parent or origin else None,
        folder=meta.cwd,
        branch=meta.git.branch if meta.git else None,
        commit=meta.git.commit_hash if meta.git else None,
        forked_from=_name(meta.forked_from_id),
        version=_name(meta.cli_version),
        entrypoint=_name(meta.originator),
        first_ordinal=meta.subagent_history_start_ordinal or 0,
    )
