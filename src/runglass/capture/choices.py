"""The little that a hook needs of `config.toml`, cached because importing `tomllib` triples its time."""

from __future__ import annotations

import os

from runglass import limits
from runglass.capture.payload import from_json
from runglass.capture.policy import digest
from runglass.capture.spool import open_locked, to_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# With a config that cannot be read, nobody knows what the user allows, so the least is kept.
_UNREADABLE = {"prompts": False, "minimal": True, "autostart": False, "raw": [], "unreadable": True}


def _content(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(limits.MAX_CONFIG_BYTES + 1)
    except FileNotFoundError:
        return b""


def load_choices(config_file: str, data: str) -> dict[str, Any]:
    """`prompts`, `minimal`, `autostart`, the `reporters`' marks, and the events that are wanted `raw`."""
    try:
        config = _content(config_file)
    except OSError:
        return _UNREADABLE
    cache, version = os.path.join(data, "hook-choices.json"), digest(repr((config, __file__)), b"")
    choices = from_json(_content(cache))
    if choices is None or choices.get("of") != version:
        choices = {**_parse(config), "of": version}
        with open(open_locked(cache), "wb") as file:
            file.truncate(0)
            file.write(to_json(choices))
    return choices


def _parse(config: bytes) -> dict[str, Any]:
    import tomllib

    from runglass.capture.reporters import mark

    try:
        document = tomllib.loads(config.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return _UNREADABLE
    collector, entries = document.get("collector", {}), document.get("reporters", [])
    if (
        not isinstance(collector, dict)
        or not isinstance(entries, list)
        or len(config) > limits.MAX_CONFIG_BYTES
    ):
        return _UNREADABLE
    enabled = [entry for entry in entries if isinstance(entry, dict) and entry.get("enabled", True) is True]
    return {
        "prompts": document.get("prompts") is True,
        "minimal": document.get("privacy", "standard") != "standard",
        "autostart": collector.get("autostart", True) is True,
        "reporters": [mark(entry) for entry in enabled],
        "raw": raw_events(enabled),
    }


def raw_events(reporters: list[dict[str, Any]]) -> list[str]:
    """The names and patterns that enabled reporters with `raw = true` list."""
    from runglass.capture.reporters import HOOKS

    raw = [entry for entry in reporters if entry.get("raw") is True and entry.get("enabled", True) is True]
    listed = [entry.get("events", [HOOKS]) for entry in raw]
    return [name for names in listed if isinstance(names, list) for name in names if isinstance(name, str)]
