"""Reading a hook's input, whatever it is and whether or not it ends."""

from __future__ import annotations

import os
import select
import time
from _json import make_scanner  # `json` imports `re`, which takes longer than all the rest of a hook.

from runglass import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PIECE_BYTES = 1 << 16


class Refused(Exception):
    """The input is no payload. The argument is the reason under which it is counted."""


class _Scanning:
    strict = False
    object_hook = object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float


def from_json(content: bytes | bytearray) -> dict[str, Any] | None:
    """The JSON object that `content` starts with, if it does."""
    text = content.decode(errors="replace").lstrip("\ufeff \t\r\n")
    try:
        value, _ = make_scanner(_Scanning)(text, 0)  # type: ignore[arg-type]
    except (StopIteration, ValueError, RecursionError, SystemError):
        # Where `json` is not imported, Python 3.11 fails to raise its error and raises SystemError.
        return None
    return value if isinstance(value, dict) else None


def read_payload(file: int = 0) -> dict[str, Any]:
    deadline = time.monotonic() + limits.STDIN_DEADLINE_S
    content, size, tried = bytearray(), 0, 0
    while (piece := _next_piece(file)) != b"":
        # Input that is there is read however late it is: on a busy machine the delay may be our own.
        if time.monotonic() > deadline and (piece is None or size > limits.MAX_PAYLOAD_BYTES):
            break
        if piece is not None:
            size += len(piece)
            # What is too large is still read to its end, or the agent would meet a broken pipe.
            if size <= limits.MAX_PAYLOAD_BYTES:
                content += piece
        elif tried < size <= limits.MAX_PAYLOAD_BYTES:
            tried = size
            if payload := from_json(content):
                return payload
    if size > limits.MAX_PAYLOAD_BYTES:
        raise Refused("payloads-that-were-too-large")
    if not (payload := from_json(content)):
        raise Refused("payloads-that-were-not-JSON")
    return payload


def _next_piece(file: int) -> bytes | None:
    """Empty at the end of the input, and None if nothing comes for a while."""
    if select.select([file], [], [], limits.STDIN_QUIET_S)[0]:
        return os.read(file, _PIECE_BYTES)
    return None
