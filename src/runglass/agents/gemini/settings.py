"""The hooks in Gemini CLI's `settings.json`."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from runglass import limits
from runglass.agents.gemini.history import config_folder
from runglass.agents.protocol import Finding, Scope

PROGRAM = "gemini"
REQUIRED: dict[str, Any] = {}
COMMENTS = True

EVENTS = (
    "SessionStart",
    "BeforeAgent",
    "BeforeTool",
    "Notification",
    "AfterTool",
    "AfterAgent",
    "SessionEnd",
)
# These fire for every request or chunk, most with the whole conversation, and add nothing to the log.
_ON_REQUEST = ("BeforeModel", "BeforeToolSelection", "AfterModel", "PreCompress")


def file(scope: Scope, project: Path) -> Path | None:
    folder = {"global": config_folder(), "project": project / ".gemini"}.get(scope)
    return folder and folder / "settings.json"


def entries(command: str, scope: Scope, wanted: Collection[str]) -> dict[str, dict[str, Any]]:
    # The timeout is in milliseconds. Gemini shows the name, or else the command, while a hook runs.
    hook = {
        "name": "runglass",
        "type": "command",
        "command": command,
        "timeout": limits.BLOCKING_HOOK_TIMEOUT_S * 1000,
    }
    events = [*EVENTS, *(event for event in _ON_REQUEST if event in wanted)]
    return {event: {"hooks": [dict(hook)]} for event in events}


def findings(file: Path, settings: dict[str, Any]) -> list[Finding]:
    match settings.get("hooksConfig"):
        case {"enabled": False}:
            return [
                Finding(
                    "Gemini CLI's hooks are switched off.", f"Set `hooksConfig.enabled` to true in {file}."
                )
            ]
        case {"disabled": [*names]} if "runglass" in names:
            cure = "Run `/hooks enable runglass` in `gemini`."
            return [Finding("In Gemini CLI, runglass's hooks are switched off.", cure)]
    return []
