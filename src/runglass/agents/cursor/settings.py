"""Cursor's `hooks.json`."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from runglass import limits
from runglass.agents.cursor.history import config_folder
from runglass.agents.protocol import Finding, Scope

PROGRAM = "cursor"
REQUIRED: dict[str, Any] = {"version": 1}
COMMENTS = False

# Each event, and the answer that changes nothing. No hook that decides on permission is here (preToolUse,
# beforeShellExecution, beforeMCPExecution, beforeReadFile, beforeTabFileRead, subagentStart): they have no
# neutral answer.
ANSWERS = {
    "sessionStart": "{}",
    "beforeSubmitPrompt": '{"continue":true}',
    "postToolUse": "{}",
    "postToolUseFailure": "{}",
    "afterFileEdit": "{}",
    "subagentStop": "{}",
    "preCompact": "{}",
    "stop": "{}",
    "sessionEnd": "{}",
}
# As safe, but they only repeat the others.
_ON_REQUEST = ("afterShellExecution", "afterMCPExecution", "afterAgentResponse", "afterAgentThought")


def file(scope: Scope, project: Path) -> Path | None:
    folder = {"global": config_folder(), "project": project / ".cursor"}.get(scope)
    return folder and folder / "hooks.json"


def entries(command: str, scope: Scope, wanted: Collection[str]) -> dict[str, dict[str, Any]]:
    answers = ANSWERS | {event: "{}" for event in _ON_REQUEST if event in wanted}
    return {
        event: {"command": f"{command}; echo '{answer}'", "timeout": limits.BLOCKING_HOOK_TIMEOUT_S}
        for event, answer in answers.items()
    }


def findings(file: Path, settings: dict[str, Any]) -> list[Finding]:
    if "version" in settings:
        return []
    return [
        Finding(f"{file} has no `version`, which Cursor requires.", 'Add `"version": 1` at its top level.')
    ]
