"""Cursor's transcripts hold no tokens, so none is read: all that is known of Cursor comes from hooks."""

from collections.abc import Iterator
from pathlib import Path


def config_folder() -> Path:
    return Path.home() / ".cursor"


def find(folder: str, unreadable: list[str]) -> Iterator[tuple[str, str]]:
    return iter(())


def around(transcript: str) -> tuple[str | None, list[str]]:
    return None, []
