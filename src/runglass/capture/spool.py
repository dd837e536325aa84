"""The spool: JSON Lines on disk, where events wait for the collector.

Writers append to `events.jsonl` under a lock. The reader renames that file and then takes the lock
once, after which nobody writes to it: a writer that comes too late sees the new name and starts again.
"""

from __future__ import annotations

import os
import time
from _json import (  # `json` imports `re`, which takes longer than all else.
    encode_basestring_ascii,
    make_encoder,
)

from runglass import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LIVE = "events.jsonl"
TAKEN = ".taken"
DROPPED = "dropped"


def to_json(value: object) -> bytes:
    encode = make_encoder(None, repr, encode_basestring_ascii, None, ":", ",", False, False, True)
    return "".join(encode(value, 0)).encode()


def new_record(agent: str, event: dict[str, Any], at: int | None = None) -> dict[str, Any]:
    """Payloads have neither an id nor a time, so both are minted here."""
    return {
        "id": os.urandom(16).hex(),
        "time": at or time.time_ns() // 1_000_000,
        "agent": agent,
        "event": event,
    }


def open_locked(path: str) -> int:
    """Opens a private file for appending, and waits for its lock. Closing it gives the lock back."""
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
    try:
        file = os.open(path, flags, 0o600)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        file = os.open(path, flags, 0o600)
    # `lockf` locks from the position on, so every holder covers the whole file.
    os.lockf(file, os.F_LOCK, 0)
    return file


def append(folder: str | os.PathLike[str], record: dict[str, Any]) -> bool:
    """Appends a record to the spool in `folder`. False if the spool is full."""
    path = os.path.join(folder, LIVE)
    while True:
        file = open_locked(path)
        try:
            state = os.fstat(file)
            if _is_at(path, state):
                return _write(folder, file, state.st_size, record)
        finally:
            os.close(file)


def waiting(folder: str | os.PathLike[str]) -> list[str]:
    """The names of the files that have not been drained."""
    try:
        return [name for name in os.listdir(folder) if name == LIVE or name.endswith(TAKEN)]
    except FileNotFoundError:
        return []


def _is_at(path: str, state: os.stat_result) -> bool:
    try:
        return os.path.samestat(os.stat(path), state)
    except FileNotFoundError:
        return False


def _write(folder: str | os.PathLike[str], file: int, size: int, record: dict[str, Any]) -> bool:
    line = to_json(record)
    if "raw" in record and len(line) >= min(limits.MAX_SPOOL_RAW_BYTES - size, limits.MAX_RECORD_BYTES):
        count_dropped(folder, "raw-payloads-over-the-cap")
        line = to_json({key: value for key, value in record.items() if key != "raw"})
    if size + len(line) > limits.MAX_SPOOL_BYTES:
        count_dropped(folder, "events-with-the-spool-full")
        return False
    # The first line feed closes whatever a full disk or a crash left unfinished.
    with open(file, "ab", closefd=False) as spool:
        spool.write(b"\n" + line + b"\n")
    return True


def _counters(folder: str | os.PathLike[str]) -> str:
    return os.path.join(os.path.dirname(folder), DROPPED)


def count_dropped(folder: str | os.PathLike[str], reason: str) -> None:
    """The count is the size of an empty, sparse file, which can grow on a full disk too."""
    file = open_locked(os.path.join(_counters(folder), reason))
    try:
        os.ftruncate(file, os.fstat(file).st_size + 1)
    finally:
        os.close(file)


def dropped(folder: str | os.PathLike[str]) -> dict[str, int]:
    """What hooks could not keep, by reason."""
    counters = _counters(folder)
    reasons = sorted(os.listdir(counters)) if os.path.isdir(counters) else []
    return {reason.replace("-", " "): os.path.getsize(os.path.join(counters, reason)) for reason in reasons}
