"""A change as the user sees it beforehand. What stays is left out, since it may hold credentials."""

import difflib
import json
import textwrap
from typing import Any

from runglass.capture.secrets import mask
from runglass.install import entries
from runglass.install.changes import Change
from runglass.install.entries import Json


def diff(change: Change) -> list[str]:
    """Every line that goes (`-`) or comes (`+`)."""
    before, after = change.document.original, change.document.with_value(change.value)
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), n=0, lineterm="")
    return [mask(line) for line in list(lines)[2:] if not line.startswith("@@")]


def summary(change: Change) -> list[str]:
    """The same in a few lines: each hook command once, with its events, and each other setting."""
    before, after = change.document.value, change.value
    return [f"- {line}" for line in _only_in(before, after)] + [
        f"+ {line}" for line in _only_in(after, before)
    ]


def _only_in(settings: Json, other: Json) -> list[str]:
    events: dict[str, list[str]] = {}
    other_hooks, other_values = entries.our_hooks(other), _values(other)
    for event, hook in entries.our_hooks(settings):
        if (event, hook) not in other_hooks:
            events.setdefault(hook["command"], []).append(event)
    lines = []
    for command, names in events.items():
        lines += [*textwrap.wrap(f"hooks on {', '.join(names)}:", 76), f"  {command}"]
    values = _values(settings).items()
    return [
        mask(line)
        for line in lines + [f"{key} = {text}" for key, text in values if other_values.get(key) != text]
    ]


def _values(settings: Json) -> dict[str, str]:
    """All but the hooks, by names such as `env.NAME`."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if key != "hooks":
            flat |= {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
    return {key: json.dumps(value, ensure_ascii=False) for key, value in flat.items()}
