"""Turns Codex's spool records into facts. API errors, exit codes and tokens are only in the rollout."""

from typing import Any

from runglass.agents.sightings import Record, event_of, observed, prompt_of, tool_call_of
from runglass.facts.base import scoped
from runglass.facts.model import Observed

# A hook event's kind, and the field that holds its detail.
_KINDS = {
    "SessionStart": ("session_start", "source"),
    "SessionEnd": ("session_end", None),
    "UserPromptSubmit": ("prompt", None),
    "PermissionRequest": ("waiting", None),
    "Stop": ("stop", None),
    "Interrupt": ("interrupt", None),
    "SubagentStart": ("subagent_start", "agent_type"),
    "SubagentStop": ("subagent_stop", "agent_type"),
    "PreCompact": ("compaction_start", "trigger"),
    "PostCompact": ("compaction_end", "trigger"),
}


def observe(record: Record) -> Observed | None:
    event = record["event"]
    name, subagent = event["hook_event_name"], event.get("agent_id")
    # A subagent's hooks name its own turn; only its rollout names the parent's.
    turn = None if subagent else event.get("turn_id")
    fields: dict[str, Any] = {"prompt_id": turn and scoped(turn, event["session_id"]), "subagent": subagent}
    call = event.get("tool_call", {})
    if name == "PostToolUse":
        # It follows a command whatever its exit code, and other tools only when they succeed.
        failed = None if call.get("action") == "shell" else False
        return observed(record, tool_call_of(record, ended_at=record["time"], failed=failed, **fields))
    if name == "PreToolUse":
        started = tool_call_of(record, **fields)
        if started.action != "ask":
            return observed(record, started)
        return observed(
            record, started, event_of(record, "waiting", detail="question", tool=started.name, **fields)
        )
    if name not in _KINDS or (subagent and name in ("UserPromptSubmit", "Interrupt")):
        return observed(record)
    kind, detail = _KINDS[name]
    fields.update(
        detail=event.get(detail), model=event.get("model"), permission_mode=event.get("permission_mode")
    )
    if kind == "waiting":
        fields.update(detail="permission", tool=call.get("name"))
    elif kind == "session_end":
        fields.update(detail="unsure")  # A cancelled turn has had its Interrupt; a failed one gets no hook.
    return observed(record, event_of(record, kind, prompt=prompt_of(record), **fields))
