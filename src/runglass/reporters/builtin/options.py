"""Reads a built-in reporter's options, and the private files that they point to."""

import os
import stat
from typing import TypeVar

import msgspec
from msgspec import Struct

from runglass import limits
from runglass.errors import UserError
from runglass.reporters.entries import Common, complaint
from runglass.reporters.protocol import Options


class File(Struct, forbid_unknown_fields=True):
    """`{ file = "~/.token" }`, which may stand wherever a secret does."""

    file: str


Secret = str | File


class Settings(Common, kw_only=True, forbid_unknown_fields=True):
    """A misspelt key is an error: `secrte` must not pass for an unsigned webhook."""

    use: object = None


S = TypeVar("S", bound=Settings)


def read(options: Options, kind: type[S]) -> S:
    try:
        return msgspec.convert(options, kind)
    except msgspec.ValidationError as error:
        raise UserError(f"{complaint(error)}.") from None


def reveal(secret: Secret) -> str:
    """A file is read at each use, so a new token needs no restart."""
    if isinstance(secret, str):
        return secret.strip()
    try:
        with open(os.path.expanduser(secret.file), "rb") as file:
            mode = os.fstat(file.fileno()).st_mode
            content = file.read(limits.MAX_SECRET_BYTES + 1)
    except OSError as error:
        raise UserError(f"{secret.file} cannot be read: {error.strerror}.") from None
    if os.name == "posix" and mode & (stat.S_IROTH | stat.S_IWOTH | stat.S_IWGRP):
        raise UserError(f"{secret.file} is open to other users. Make it private with `chmod 600`.")
    if len(content) > limits.MAX_SECRET_BYTES:
        raise UserError(f"{secret.file} is larger than {limits.MAX_SECRET_BYTES >> 10} KB.")
    try:
        text = content.decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise UserError(f"{secret.file} is not UTF-8 text. Save it as UTF-8.") from None
    if not text or not text.isprintable():
        raise UserError(f"{secret.file} must hold one line of UTF-8 text.")
    return text
