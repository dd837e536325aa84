"""Decoding JSON Lines so that a bad line costs only itself."""

import json
import re
from typing import TypeVar

import msgspec

T = TypeVar("T")

_SURROGATE = re.compile("[\ud800-\udfff]")


def decode_lines(decoder: "msgspec.json.Decoder[T]", lines: memoryview) -> tuple[list[T], int]:
    """The lines that fit the decoder's type, and how many did not."""
    try:
        return decoder.decode_lines(lines), 0
    except (ValueError, RecursionError):
        each = [decode(decoder, line) for line in bytes(lines).split(b"\n") if line.strip()]
        good = [item for item in each if item is not None]
        return good, len(each) - len(good)


def decode(decoder: "msgspec.json.Decoder[T]", document: bytes) -> T | None:
    try:
        return decoder.decode(document)
    except (msgspec.ValidationError, RecursionError):
        return None
    except ValueError:
        pass
    # JavaScript cuts strings in the middle of an emoji and writes the half, which msgspec refuses.
    try:
        loose = json.loads(document.decode("utf-8-sig", "replace"))
        return decoder.decode(_SURROGATE.sub("\ufffd", json.dumps(loose, ensure_ascii=False)))
    except (ValueError, RecursionError):
        return None
