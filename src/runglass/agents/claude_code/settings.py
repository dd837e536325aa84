"""Claude Code's settings files, and the hooks that `setup` puts there."""

import re
import shutil
import subprocess
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

from runglass import limits
from runglass.agents.claude_code.history import config_folder
from runglass.agents.protocol import Finding, Scope

PROGRAM = "claude"
REQUIRED: dict[str, Any] = {}
COMMENTS = False
ASYNC = True

EVENTS = (
    "SessionStart",
    "SessionEnd",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PermissionRequest",
    "Notification",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "Stop",
    "StopFailure",
)
# An event that the client does not know stops it at a dialog. The first version known to have these:
_STOP_FAILURE_SINCE = (2, 1, 78)
_ALL_EVENTS_SINCE = (2, 1, 358)
# For reporters that ask. Not WorktreeCreate and WorktreeRemove: a hook there replaces the client's own work.
_ON_REQUEST = (
    "PostToolBatch UserPromptExpansion PostCompact PreModelSwitch PostModelSwitch PermissionDenied Setup"
    " TeammateIdle TaskCreated TaskCompleted Elicitation ElicitationResult ConfigChange InstructionsLoaded"
    " CwdChanged FileChanged DirectoryAdded MessageDisplay PreSkillShellCommand"
)


def file(scope: Scope, project: Path) -> Path:
    if scope == "global":
        return config_folder() / "settings.json"
    return project / ".claude" / ("settings.local.json" if scope == "local" else "settings.json")


def entries(command: str, scope: Scope, wanted: Collection[str]) -> dict[str, dict[str, Any]]:
    events = list(EVENTS)
    # A shared file is read by teammates' clients, whose versions nobody knows here.
    version = None if scope == "project" else installed_version()
    if version and version < _STOP_FAILURE_SINCE:
        events.remove("StopFailure")
    if version and version >= _ALL_EVENTS_SINCE:
        asked = {name.strip().lower() for name in wanted}
        events += ["Interrupt", *(event for event in _ON_REQUEST.split() if event.lower() in asked)]
    timeouts = {"SessionEnd": limits.SESSION_END_TIMEOUT_S}
    hook = {"type": "command", "command": command, "async": ASYNC}
    return {
        event: {"hooks": [{**hook, "timeout": timeouts.get(event, limits.HOOK_TIMEOUT_S)}]}
        for event in events
    }


def findings(file: Path, settings: dict[str, Any]) -> list[Finding]:
    if settings.get("disableAllHooks") is True:
        return [Finding("`disableAllHooks` keeps every hook from running.", f"Take it out of {file}.")]
    shared = file.name == "settings.json" and file.parent != config_folder()
    if not shared and "Interrupt" not in settings.get("hooks", {}) and _answer() is None:
        return [
            Finding(
                f"`{PROGRAM} --version` did not answer within {limits.CLIENT_VERSION_TIMEOUT_S} s,"
                " so the hooks that only newer versions have are left out.",
                "Run `runglass setup` again once it answers.",
            )
        ]
    return []


def installed_version() -> tuple[int, ...] | None:
    found = re.search(rb"(\d{1,9})\.(\d{1,9})\.(\d{1,9})", _answer() or b"")
    return tuple(map(int, found.groups())) if found else None


def _answer() -> bytes | None:
    """What the client says to `--version`. None if it hangs without a word."""
    program = shutil.which(PROGRAM)
    return _ask(program, Path(program).stat().st_mtime_ns) if program else b""


@cache
def _ask(program: str, changed_at: int) -> bytes | None:
    try:
        return subprocess.run(
            [program, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=limits.CLIENT_VERSION_TIMEOUT_S,
            check=False,
        ).stdout
    except subprocess.TimeoutExpired as error:  # A wrapper's own child can hold the pipe after the answer.
        return error.stdout or None
    except OSError:
        return b""
