"""Keeps a full disk from breaking runglass for good, by way of Python's cache of compiled modules.

Some versions of Python, 3.11 among them, keep a `.pyc` that was only partly written, and from then on fail
to import its module. This module and each `__main__.py` stay small, so that theirs are written whole or
not at all.
"""

import os
from importlib.machinery import SourceFileLoader
from types import CodeType


def survive_torn_caches() -> None:
    """For the start of a process of ours, never for a program that only imports runglass."""
    cached_code = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        try:
            return cached_code(loader, name)
        except EOFError:
            from contextlib import suppress
            from importlib.util import cache_from_source

            with suppress(OSError):
                os.unlink(cache_from_source(loader.path))
            return loader.source_to_code(loader.get_data(loader.path), loader.path)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
