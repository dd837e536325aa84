"""Turns Claude Code's spool records into facts."""

from typing import Any

from runglass.agents.sightings import Record, event_of, observed, prompt_of, tool_call_of
from runglass.facts.events import Event
from runglass.facts.model import Observed, ToolCall

# A hook event's kind, and the field that holds its detail.
_KINDS = {
    "SessionStart": ("session_start", "source"),
    "SessionEnd": ("session_end", "reason"),
    "StopFailure": ("failure", "error"),
    "Interrupt": ("interrupt", "reason"),
    "SubagentStart": ("subagent_start", "agent_type"),
    "SubagentStop": ("subagent_stop", "agent_type"),
    "PreCompact": ("compaction_start", "trigger"),
    "PostCompact": ("compaction_end", "trigger"),
}
_NOTIFIED_WAITS = {
    "permission_prompt": "permission",
    "elicitation_dialog": "input",
    "elicitation_url_dialog": "input",
    "agent_needs_input": "input",
}
_ASKED_WAITS = {"AskUserQuestion": "question", "ExitPlanMode": "plan"}
# Background work whose end the run waits for. A shell command, such as a dev server, may never end.
_DELEGATED = ("subagent", "workflow")


def observe(record: Record) -> Observed | None:
    event = record["event"]
    if event["hook_event_name"] in ("PreToolUse", "PostToolUse", "PostToolUseFailure"):
        return observed(record, _tool_call(record))
    return observed(record, *_events(record))


def _tool_call(record: Record) -> ToolCall:
    event, now = record["event"], record["time"]
    fields = {"prompt_id": event.get("prompt_id"), "subagent": event.get("agent_id")}
    if event["hook_event_name"] != "PreToolUse":
        fields.update(
            at=max(0, now - event.get("duration_ms", 0)),
            ended_at=now,
            duration_ms=event.get("duration_ms"),
            failed=event["hook_event_name"] == "PostToolUseFailure",
        )
        if event.get("is_interrupt"):
            fields["interrupted"] = True
    return tool_call_of(record, **fields)


def _events(record: Record) -> list[Event]:
    event = record["event"]
    meaning = _meaning(record)
    # `-p` asks for permission too, and refuses at once.
    if meaning is None or (meaning["kind"] == "waiting" and record.get("client", {}).get("unattended")):
        return []
    found = event_of(
        record,
        prompt_id=event.get("prompt_id"),
        subagent=event.get("agent_id"),
        model=event.get("model"),
        effort=event.get("effort", {}).get("level"),
        permission_mode=event.get("permission_mode"),
        context_window=event.get("context_window", {}).get("context_window_size"),
        **meaning,
    )
    return [found]


def _meaning(record: Record) -> dict[str, Any] | None:
    event = record["event"]
    name = event["hook_event_name"]
    if name == "UserPromptSubmit" and event.get("report"):
        return {"kind": "prompt", "detail": "report", "task": event.get("task_id")}
    if name == "UserPromptSubmit":
        return {"kind": "prompt", "prompt": prompt_of(record)}
    if name == "Stop":
        tasks = event.get("background_tasks", [])
        working = [
            t for t in tasks if t.get("type") in _DELEGATED and t.get("status") in ("running", "pending")
        ]
        return {"kind": "stop", "count": len(working)}
    if name == "PermissionRequest":
        tool = event.get("tool_name")
        return {"kind": "waiting", "detail": _ASKED_WAITS.get(tool, "permission"), "tool": tool}
    if name == "Notification":
        about = event.get("notification_type")
        if about in _NOTIFIED_WAITS:
            return {"kind": "waiting", "detail": _NOTIFIED_WAITS[about]}
        return {"kind": "idle"} if about == "idle_prompt" else None
    if name == "SessionStart" and event.get("source") == "compact":
        return {"kind": "compaction_end"}
    # Compaction, prompt suggestions and side questions end with a SubagentStop that has no type.
    if name not in _KINDS or (name == "SubagentStop" and not event.get("agent_type")):
        return None
    kind, detail = _KINDS[name]
    return {"kind": kind, "detail": event.get(detail)}
