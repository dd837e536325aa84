"""Finds the reporter that `use` names. Built-in ones load by import path like any other."""

import importlib
import importlib.machinery
import importlib.util
import inspect
import os
import sys
from collections.abc import Awaitable
from pathlib import Path
from typing import Any

from runglass.errors import UserError
from runglass.reporters.entries import BUILT_IN
from runglass.reporters.protocol import Event, Options, Reporter

ENTRY_POINTS = "runglass.reporters"


def _split(use: str) -> tuple[str, str]:
    place, _, attribute = use.strip().rpartition(":")
    # The colon of `C:\reporter.py` names no attribute.
    named = place and all(part.isidentifier() for part in attribute.split("."))
    return (place, attribute) if named else (use.strip(), "")


def file_of(use: object, folder: Path) -> Path | None:
    """The file that `use` names, if it names one. A relative path starts in `folder`."""
    place = _split(use)[0] if isinstance(use, str) else ""
    return folder / os.path.expanduser(place) if place.lower().endswith(".py") else None


def _run_file(path: Path) -> object:
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    name = f"runglass_reporter_{str(path).encode(errors='replace').hex()}"
    if name not in sys.modules:
        loader = importlib.machinery.SourceFileLoader(name, str(path))
        module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, loader))
        module.__file__ = str(path)
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # Last, so that its neighbours hide no installed module.
        sys.modules[name] = module  # Dataclasses look their module up while it runs.
        try:
            # From the source: Python's cache overlooks an edit that keeps the size and the second.
            exec(loader.source_to_code(path.read_bytes(), str(path)), module.__dict__)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _find(use: str, folder: Path) -> object:
    place, attribute = _split(f"runglass.reporters.builtin.{use}" if use in BUILT_IN else use)
    if path := file_of(use, folder):
        found = _run_file(path)
    elif attribute or use in BUILT_IN:
        if (folder / f"{place}.py").is_file() and "." not in place and not importlib.util.find_spec(place):
            raise UserError(
                f"No module `{place}` is installed. For the file, write `{place}.py:{attribute}`."
            )
        found = importlib.import_module(place)
    else:
        from importlib.metadata import entry_points

        for point in entry_points(group=ENTRY_POINTS, name=place):
            return point.load()
        raise UserError(
            f"No reporter is called `{place}`. Use {', '.join(BUILT_IN)}, `file.py:function`,"
            " `package.module:function` or the name of an installed one."
        )
    for part in filter(None, attribute.split(".")):
        if not hasattr(found, part):
            raise UserError(f"{place} has nothing called `{attribute}`.")
        found = getattr(found, part)
    return found


def load(options: Options, folder: Path) -> Reporter:
    """The entry's reporter. If it has a `check(options)`, that has passed."""
    use = options["use"]
    found: Any = _find(use, folder) if isinstance(use, str) else use
    if inspect.isclass(found):
        found = found()
    report: Reporter = getattr(found, "report", found)
    if not callable(report):
        raise UserError("`use` names neither a function nor something with `report(event, options)`.")
    if report is not found and callable(check := getattr(found, "check", None)):
        check(options)
    return report


def call(report: Reporter, event: Event, options: Options) -> None:
    """Returns once the reporter is done, also if it is a coroutine function."""
    result: object = report(event, options)
    if inspect.isgenerator(result) or inspect.isasyncgen(result):
        raise UserError("`report` has a `yield`, so none of it was run. Make it a plain function.")
    if inspect.isawaitable(result):
        import asyncio

        async def finish(work: Awaitable[object]) -> None:
            await work

        asyncio.run(finish(result))
