"""Appends each event as a line of JSON to a file, whose name can hold the date."""

import glob
import json
import os
import re
import time
from contextlib import suppress
from datetime import datetime
from typing import Annotated

from msgspec import Meta

from runglass.errors import UserError
from runglass.reporters.builtin import options as shared
from runglass.reporters.protocol import Event, Options, RetryLater

# The date codes that a path may hold, each with its number of digits.
_DIGITS = {"Y": 4, "y": 2, "m": 2, "d": 2, "H": 2, "j": 3, "G": 4, "V": 2}
_CODE = re.compile("%(.?)", re.DOTALL)
_PRUNE_EVERY_S = 3600

_pruned: dict[str, float] = {}


class Settings(shared.Settings, kw_only=True):
    path: Annotated[str, Meta(min_length=1, pattern="^[^\x00]*$")]
    retention_days: Annotated[int, Meta(ge=1, le=100_000)] | None = None


def _settings(options: Options) -> Settings:
    settings = shared.read(options, Settings)
    codes = set(_CODE.findall(settings.path)) - {"%"}
    if codes - set(_DIGITS):
        raise UserError(f"`path` may hold {', '.join('%' + code for code in _DIGITS)}, and %% for a % sign.")
    if settings.retention_days and not codes:
        raise UserError("`retention_days` deletes whole files, so `path` needs a date, as in %Y-%m-%d.jsonl.")
    return settings


def check(options: Options) -> None:
    _settings(options)


def _append(path: str, line: bytes) -> None:
    os.makedirs(os.path.dirname(path) or ".", 0o700, exist_ok=True)
    with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        if file.seek(0, os.SEEK_END):
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":  # A full disk or a crash left the last line unfinished.
                line = b"\n" + line
        file.write(line)


def _is_ours(path: str) -> bool:
    """Whether a file starts as one that this reporter wrote. Another's may have a name that fits."""
    with open(path, "rb") as file:
        return file.read(6) == b'{"id":'


def _prune(pattern: str, days: int) -> None:
    """Deletes the pattern's files that nothing was added to for `days`."""
    names = _CODE.sub(lambda code: "[0-9]" * _DIGITS.get(code[1], 0) or "%", glob.escape(pattern))
    for path in glob.iglob(os.path.expanduser(names)):
        with suppress(FileNotFoundError, IsADirectoryError, PermissionError):
            if os.lstat(path).st_mtime < time.time() - days * 86_400 and _is_ours(path):
                os.unlink(path)


def report(event: Event, options: Options) -> None:
    settings = _settings(options)
    try:
        moment = datetime.fromisoformat(str(event.get("time"))).astimezone()
    except ValueError:  # A script's own event may keep its time in another form.
        moment = datetime.now().astimezone()
    path = os.path.expanduser(_CODE.sub(lambda code: moment.strftime(code[0]), settings.path))
    line = json.dumps({"id": event["id"], **event}, separators=(",", ":"), default=str)
    try:
        _append(path, line.encode() + b"\n")
    except OSError as error:
        raise RetryLater(f"{path} cannot be written: {error.strerror}.") from None
    if settings.retention_days and time.time() - _pruned.get(settings.path, 0) > _PRUNE_EVERY_S:
        _pruned[settings.path] = time.time()
        _prune(settings.path, settings.retention_days)
