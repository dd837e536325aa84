"""What `setup --statusline` and `--otel` put into Claude Code's settings, and how it comes out again.

`had` names the keys that the file held before `setup`, which are the user's.
"""

import json
import os
import re
import shlex
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# The user's own command gets the same input, and prints first.
_BEFORE_THEIRS = "input=$(cat); own=$(printf '%s\\n' \"$input\" | sh -c "
_AFTER_THEIRS = '); [ -z "$own" ] || printf \'%s\\n\' "$own"; printf \'%s\\n\' "$input" | '
# Without an interval, the client draws the line again only when a message arrives.
_REFRESH = {"refreshInterval": 2}
_QUIETLY = " 2>/dev/null || true"

_HEADERS = "OTEL_EXPORTER_OTLP_LOGS_HEADERS"
_ENDPOINT = "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT"
_ENABLE = "CLAUDE_CODE_ENABLE_TELEMETRY"
# A header that marks the exporter as ours.
_OURS = "X-Sent-For=runglass"
_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")


def _without(mapping: Json, *keys: str) -> Json:
    return {key: value for key, value in mapping.items() if key not in keys}


def _status_command(settings: Json) -> str:
    line = settings.get("statusLine")
    command = line.get("command") if isinstance(line, dict) else None
    return command if isinstance(command, str) else ""


def has_status_line(settings: Json, ours: str) -> bool:
    return _status_command(settings).endswith(ours + _QUIETLY)


def _their_status_command(settings: Json, ours: str) -> str:
    command = _status_command(settings)
    if not has_status_line(settings, ours):
        return command
    quoted = command.removesuffix(ours + _QUIETLY).removesuffix(_AFTER_THEIRS).removeprefix(_BEFORE_THEIRS)
    return " ".join(shlex.split(quoted))


def with_status_line(settings: Json, inherited: list[Json], ours: str) -> Json:
    """`inherited` holds the settings of wider scopes, nearest first, whose status line ours would hide."""
    source = next((each for each in [settings, *inherited] if _status_command(each)), {})
    theirs = _their_status_command(source, ours)
    command = (_BEFORE_THEIRS + shlex.quote(theirs) + _AFTER_THEIRS if theirs else "") + ours + _QUIETLY
    line = {"type": "command"} | source.get("statusLine", {}) | {"command": command}
    return {**settings, "statusLine": line | _REFRESH | line}


def without_status_line(settings: Json, ours: str, had: list[str], was_inherited: bool) -> Json:
    if not has_status_line(settings, ours):
        return settings
    if (theirs := _their_status_command(settings, ours)) and not was_inherited:
        line = _without(settings["statusLine"], *(key for key in _REFRESH if f"statusLine.{key}" not in had))
        return {**settings, "statusLine": line | {"command": theirs}}
    return _without(settings, "statusLine")


def _exporter(port: int | str, key: str) -> dict[str, str]:
    return {
        _ENABLE: "1",
        "OTEL_LOGS_EXPORTER": "otlp",
        "OTEL_EXPORTER_OTLP_LOGS_PROTOCOL": "http/json",
        _ENDPOINT: f"http://127.0.0.1:{port}/v1/logs",
        _HEADERS: f"Authorization=Bearer {key},{_OURS}",
    }


def has_exporter(settings: Json) -> bool:
    env = settings.get("env")
    return isinstance(env, dict) and str(env.get(_HEADERS)).endswith(_OURS)


def exporter_port(settings: Json) -> int | None:
    found = re.search(r":(\d{1,5})/", str(settings["env"].get(_ENDPOINT)))
    return int(found[1]) if found else None


def other_exporter(settings: Json) -> str | None:
    """Where the user or their employer has set up telemetry already, and by which setting."""
    sources = {"the settings": settings, "this terminal's environment": {"env": dict(os.environ)}}
    for managed in (Path(folder, "managed-settings.json") for folder in _MANAGED):
        if os.access(managed, os.R_OK):
            sources[str(managed)] = _managed(managed)
    for where, source in sources.items():
        env = without_exporter(source, []).get("env", {})
        names = [name for name in env if name.startswith("OTEL_") and "EXPORTER" in name and env[name]]
        names += ["otelHeadersHelper"] if "otelHeadersHelper" in source else []
        names += [_ENABLE] if str(env.get(_ENABLE, "1")).lower() not in ("1", "true") else []
        if names:
            return f"{names[0]} in {where}"
    return None


def _managed(file: Path) -> Json:
    try:
        settings = json.loads(file.read_bytes())
    except ValueError:
        return {}
    return settings if isinstance(settings, dict) and isinstance(settings.get("env", {}), dict) else {}


def with_exporter(settings: Json, port: int | str, key: str) -> Json:
    env = settings.get("env", {})
    ours = _exporter(port, key)
    return {**settings, "env": env | (_without(ours, _ENABLE) if _ENABLE in env else ours)}


def without_exporter(settings: Json, had: list[str]) -> Json:
    if not has_exporter(settings):
        return settings
    env = _without(settings["env"], *(name for name in _exporter(0, "") if f"env.{name}" not in had))
    return {**settings, "env": env} if env or "env" in had else _without(settings, "env")
