"""Codex's `hooks.json`. Its `config.toml`, which holds the user's trust, is read and never written."""

import hashlib
import json
import re
import tomllib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from runglass import limits
from runglass.agents.codex.history import config_folder
from runglass.agents.protocol import Finding, Scope, is_ours

PROGRAM = "codex"
REQUIRED: dict[str, Any] = {}
COMMENTS = False

EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "PreCompact",
    "PostCompact",
    "SubagentStart",
    "SubagentStop",
    "Stop",
    "Interrupt",
    "SessionEnd",
)
_DEFAULT_TIMEOUT_S = 600


def file(scope: Scope, project: Path) -> Path | None:
    return {"global": config_folder() / "hooks.json", "project": project / ".codex" / "hooks.json"}.get(scope)


def entries(command: str, scope: Scope, wanted: Collection[str]) -> dict[str, dict[str, Any]]:
    # Not `async`: `codex exec` then loses Stop. Any change to an entry voids the user's trust in it.
    hook = {"type": "command", "command": command, "timeout": limits.CODEX_HOOK_TIMEOUT_S}
    return {event: {"hooks": [dict(hook)]} for event in EVENTS}


def findings(file: Path, settings: dict[str, Any]) -> list[Finding]:
    source = config_folder() / "config.toml"
    try:
        config = tomllib.loads(source.read_text("utf-8-sig")) if source.exists() else {}
    except (OSError, ValueError, RecursionError) as error:
        return [
            Finding(f"{source} cannot be read, so trust in the hooks is unknown: {error}", "Mend that file.")
        ]
    features = _table(config, "features")
    if features.get("hooks", features.get("codex_hooks")) is False:
        return [
            Finding("Codex's hooks are switched off.", f"Take `hooks = false` out of [features] in {source}.")
        ]

    states = _table(_table(config, "hooks"), "state")
    untrusted, disabled = [], []
    for event, place, identity in _our_hooks(settings):
        state = _table(states, f"{file}:{place}") or _table(states, f"{_real(file)}:{place}")
        if state.get("trusted_hash") != identity:
            untrusted.append(event)
        elif state.get("enabled") is False:
            disabled.append(event)
    found = []
    if untrusted:
        found.append(
            Finding(
                f"Codex runs hooks only once you trust them, and {_some(untrusted)} not trusted yet.",
                "Start `codex` and trust them when it asks, or with `/hooks`. Only you can.",
            )
        )
    if disabled:
        found.append(
            Finding(f"In Codex, {_some(disabled)} switched off.", "Switch them on with `/hooks` in `codex`.")
        )
    return found


def _real(file: Path) -> Path:
    """Codex resolves links in its folder's path, but not the file's own."""
    return file.parent.resolve() / file.name


def _table(table: dict[str, Any], key: str) -> dict[str, Any]:
    value = table.get(key)
    return value if isinstance(value, dict) else {}


def _some(events: list[str]) -> str:
    return "runglass's are" if len(events) == len(EVENTS) else f"runglass's hooks for {', '.join(events)} are"


def _our_hooks(settings: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Each of our hooks: its event, the place by which Codex files its trust, and the hash that it trusts."""
    for event in EVENTS:
        label = re.sub("(?<!^)(?=[A-Z])", "_", event).lower()
        for group_index, group, index, hook in _listed(settings, event):
            handler = {"async": False, "timeout": _DEFAULT_TIMEOUT_S, **hook}
            identity = json.dumps(
                {**group, "event_name": label, "hooks": [handler]},
                sort_keys=True,
                separators=(",", ":"),
                ensure_ascii=False,
            )
            yield (
                event,
                f"{label}:{group_index}:{index}",
                f"sha256:{hashlib.sha256(identity.encode()).hexdigest()}",
            )


def _listed(
    settings: dict[str, Any], event: str
) -> Iterator[tuple[int, dict[str, Any], int, dict[str, Any]]]:
    groups = _table(settings, "hooks").get(event)
    for group_index, group in enumerate(groups if isinstance(groups, list) else ()):
        match group:
            case {"hooks": [*hooks]}:
                for index, hook in enumerate(hooks):
                    if isinstance(hook, dict) and is_ours(hook.get("command")):
                        yield group_index, group, index, hook
