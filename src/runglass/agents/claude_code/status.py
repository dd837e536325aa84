"""`<config>/sessions/<pid>.json`, which a client keeps while it lives and leaves behind when it is killed.

It is the only sign that a permission was granted. The file is not documented: this is how 2.1.358 writes it.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from runglass import limits
from runglass.agents.claude_code.history import config_folder
from runglass.agents.status import Status
from runglass.facts.base import Count, Time

_STATES: dict[str | None, Literal["busy", "waiting", "idle"]] = {
    "busy": "busy",
    "waiting": "waiting",
    "idle": "idle",
}
# The user has a dialog of their own open, such as `/config`. The agent is not waiting for it.
_USERS_DIALOG = "dialog open"


class _File(Struct, rename="camel"):
    session_id: str
    pid: Count = 0
    proc_start: str = ""
    pid_domain: str = ""
    status: str | None = None
    waiting_for: str | None = None
    updated_at: Time = 0
    status_updated_at: Time = 0


_decode = msgspec.json.Decoder(_File).decode


def statuses(folders: Iterable[str]) -> dict[str, Status]:
    """Of several files for one session, such as a killed client's and its successor's, the newest holds."""
    found: dict[str, Status] = {}
    for folder in {config_folder(), *(Path(folder).expanduser() for folder in folders)}:
        for path in (folder / "sessions").glob("*.json"):
            # The client can be writing or removing the file right now; the next look finds it whole.
            with suppress(OSError, msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                session_id, status = _read(path)
                if session_id not in found or status.written_at > found[session_id].written_at:
                    found[session_id] = status
    return found


def _read(path: Path) -> tuple[str, Status]:
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
        said = _decode(file.read(limits.MAX_STATUS_BYTES) or b"")
        written_at = said.updated_at or os.fstat(file.fileno()).st_mtime_ns // 1_000_000
    return said.session_id, Status(
        state=None if said.waiting_for == _USERS_DIALOG else _STATES.get(said.status),
        since=said.status_updated_at or written_at,
        written_at=written_at,
        reason="permission" if "permission" in (said.waiting_for or "") else "input",
        pid=said.pid if said.pid_domain == pid_domain() else 0,
        started=said.proc_start,
    )


@cache
def pid_domain() -> str | None:
    """How the client names the machine and pid namespace that this process is in. Linux only."""
    try:
        return f"linux:{Path('/etc/machine-id').read_text().strip()}:{os.readlink('/proc/self/ns/pid')}"
    except OSError:
        return None
