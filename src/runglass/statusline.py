"""`runglass statusline`: one line for tmux, a shell prompt or Claude Code, from the watcher's snapshot.

It runs several times a second, so like `emit` it imports only what is built in or tiny.
"""

from __future__ import annotations

import os
import sys
import time

from runglass import limits
from runglass.errors import UserError, shielded
from runglass.live import snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

_SEEN = "statusline.seen"
_CATCHING_UP = "runglass is catching up"


def main(arguments: list[str]) -> NoReturn:
    if arguments:
        from runglass.cli.main import run

        run()
    # Claude Code blanks the line of a command that fails, and a prompt is no place for a traceback.
    with shielded(), shielded(_explain):
        _print(line())
    os._exit(0)


def _print(text: str) -> None:
    os.write(1, f"{text}\n".encode(sys.stdout.encoding, "replace"))


def _explain(error: Exception) -> None:
    from runglass.reports.words import plain

    cause = (
        plain(str(error)) if isinstance(error, UserError) else f"{type(error).__name__}; see runglass doctor"
    )
    _print(f"runglass: {cause}")


def line() -> str:
    data, payload = data_folder(), _input()
    if os.path.exists(os.path.join(data, "paused")):
        return "runglass is paused"
    if "rate_limits" in payload:
        _keep_limits(data, payload)
    kept = snapshot.load(data, snapshot.SNAPSHOT)
    fresh = kept.get("at", 0) <= time.time() * 1000 < kept.get("until", 0)
    if not fresh or _spooled(data):
        from runglass.launch import collector_runs

        if not collector_runs(data):
            kept = _caught_up(data)
        elif not fresh:
            return _CATCHING_UP
    lines, session = kept.get("lines", {"": _CATCHING_UP}), payload.get("session_id")
    return str(lines[session if isinstance(session, str) and session in lines else ""])


def data_folder() -> str:
    """As `Home.find` gives it, whose imports would take longer than the whole line may."""
    if chosen := os.environ.get("RUNGLASS_HOME"):
        return os.path.expanduser(chosen)
    if sys.platform == "linux" and not os.environ.get("XDG_DATA_HOME"):
        return os.path.expanduser("~/.local/share/runglass")
    if sys.platform == "linux" and os.environ["XDG_DATA_HOME"].startswith("/"):
        return os.path.join(os.environ["XDG_DATA_HOME"], "runglass")
    from runglass.home import Home

    return str(Home.usual().data)


def _input() -> dict[str, Any]:
    """Claude Code's JSON, if that is who asks. A terminal's input is the user's, and is left alone."""
    if sys.stdin is None or os.isatty(0):
        return {}
    import select

    content = b""
    while (
        len(content) <= limits.MAX_STATUSLINE_BYTES
        and select.select([0], [], [], limits.STATUSLINE_INPUT_S)[0]
    ):
        if not (piece := os.read(0, 1 << 16)):
            break
        content += piece
    if not content:
        return {}
    from runglass.capture.payload import from_json

    return from_json(content) or {}


def _keep_limits(data: str, payload: dict[str, Any]) -> None:
    """Spools the limits once for each response, so that a reading's time is when it was true."""
    from runglass.agents.claude_code.rate_limits import readings, response_mark

    found, session = readings(payload), str(payload.get("session_id"))[: limits.MAX_NAME_CHARS]
    seen, mark = snapshot.load(data, _SEEN), (found, response_mark(payload))
    if not found or seen.pop(session, None) == mark:
        return
    from runglass.capture import spool

    record = spool.new_record("claude_code", {})
    record["limits"] = [reading | {"at": record["time"]} for reading in found]
    os.makedirs(data, 0o700, exist_ok=True)
    spool.append(os.path.join(data, "spool"), record)
    snapshot.save(data, _SEEN, dict([*seen.items(), (session, mark)][-limits.MAX_CARDS :]))


def _spooled(data: str) -> bool:
    return os.path.exists(os.path.join(data, "spool", "events.jsonl"))


def _caught_up(data: str) -> dict[str, Any]:
    """Without a collector, this does what every other command does first. That renews the snapshot."""
    from runglass.cli.context import opened

    with opened():
        return snapshot.load(data, snapshot.SNAPSHOT)
