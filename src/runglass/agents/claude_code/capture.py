"""What is kept of Claude Code's hook payloads. Runs inside the hook."""

from __future__ import annotations

import os

from runglass import limits
from runglass.agents.claude_code.tools import describe, describe_result
from runglass.capture.fields import keep, path, prompt_fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from runglass.capture.policy import Policy

# Other programs run the hooks in Claude Code's settings too, and send payloads of their own.
_OTHER_HOSTS_FIELDS = ("cursor_version", "hookEventName", "timestamp")
_OTHER_HOSTS_VARIABLES = ("GROK_HOOK_EVENT", "DEVIN_PROJECT_DIR")
# Elsewhere `error` and `reason` are free text.
_LABELS = {
    "SessionStart": "source",
    "SessionEnd": "reason",
    "UserPromptSubmit": "source",
    "Interrupt": "source reason",
    "StopFailure": "error",
    "Notification": "notification_type",
    "PreCompact": "trigger",
    "PostCompact": "trigger",
}
# The prompt by which the client reports that background work has ended.
REPORT = "<task-notification>"


def capture(payload: dict[str, Any], policy: Policy) -> dict[str, Any] | None:
    if any(key in payload for key in _OTHER_HOSTS_FIELDS) or any(map(os.environ.get, _OTHER_HOSTS_VARIABLES)):
        return None
    event = keep(
        payload,
        names="session_id prompt_id agent_id agent_type model tool_name tool_use_id",
        labels="hook_event_name permission_mode",
        counts="duration_ms",
        flags="is_interrupt stop_hook_active",
    )
    name, folder = event.get("hook_event_name", ""), path(payload.get("cwd"))
    event.update(keep(payload, labels=_LABELS.get(name, "")))
    if effort := keep(payload.get("effort"), labels="level"):
        event["effort"] = effort
    if window := keep(payload.get("context_window"), counts="context_window_size"):
        event["context_window"] = window
    if isinstance(tasks := payload.get("background_tasks"), list):
        latest = tasks[-limits.MAX_BACKGROUND_TASKS :]
        event["background_tasks"] = [keep(task, names="id", labels="type status") for task in latest]
    if name == "UserPromptSubmit":
        prompt = payload.get("prompt")
        if isinstance(prompt, str) and prompt.lstrip().startswith(REPORT):
            event["report"] = True  # Nobody typed it, and it quotes commands and replies.
            if task := reported_task(prompt):
                event["task_id"] = task
        else:
            event.update(prompt_fields(prompt, policy))
    if tool := event.get("tool_name"):
        given = payload.get("tool_input")
        event["tool_call"] = describe(tool, given if isinstance(given, dict) else {}, folder, policy)
        event["tool_call"].update(describe_result(tool, payload.get("tool_response")))
    record = {"event": event, "folder": folder, "transcript": path(payload.get("transcript_path"))}
    if name in ("SessionStart", "UserPromptSubmit", "PermissionRequest", "Notification"):
        record.update(_client())
    return record


def reported_task(prompt: str) -> str | None:
    task = prompt.partition("<task-id>")[2][: limits.MAX_NAME_CHARS].partition("</task-id>")[0]
    return task if task.isascii() and task.replace("-", "").replace("_", "").isalnum() else None


def _client() -> dict[str, Any]:
    from runglass.capture.process import client

    pid = os.environ.get("CLAUDE_PID", "")
    entrypoint = keep(dict(os.environ), labels="CLAUDE_CODE_ENTRYPOINT").get("CLAUDE_CODE_ENTRYPOINT")
    attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")
    unattended = attended == "0" if attended else entrypoint == "sdk-cli"
    if not pid.isdecimal() and not entrypoint:
        return {}
    return {"client": client(int(pid[:9]) if pid.isdecimal() else 0, unattended), "entrypoint": entrypoint}
