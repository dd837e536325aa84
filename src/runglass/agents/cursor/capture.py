"""What is kept of Cursor's hook payloads. Runs inside the hook."""

from __future__ import annotations

from runglass import limits
from runglass.capture.edits import changed_lines, plan_counts, shell_fields
from runglass.capture.fields import keep, path, prompt_fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from runglass.capture.policy import Policy

TOKENS = "input_tokens output_tokens cache_read_tokens cache_write_tokens"
_ACTIONS = {
    "Shell": "shell",
    "Read": "read",
    "Write": "edit",
    "Delete": "edit",
    "Task": "delegate",
    "TodoWrite": "plan",
    **dict.fromkeys(("Grep", "Glob", "WebSearch", "WebFetch"), "search"),
}


def capture(payload: dict[str, Any], policy: Policy) -> dict[str, Any] | None:
    event = keep(
        payload,
        names="session_id conversation_id generation_id cursor_version model model_id tool_name tool_use_id",
        labels="hook_event_name status reason trigger failure_type subagent_type composer_mode",
        counts=f"duration duration_ms loop_count context_window_size {TOKENS}",
        flags="is_interrupt is_background_agent",
    )
    if event.get("conversation_id"):
        event["session_id"] = event["conversation_id"]
    name, folder = event.get("hook_event_name"), _folder(payload)
    if name == "beforeSubmitPrompt":
        event.update(prompt_fields(payload.get("prompt"), policy))
    elif name == "afterFileEdit":
        event["tool_call"] = {"name": "Write", "action": "edit", **_file(payload, folder, policy)}
    elif tool := event.get("tool_name"):
        event["tool_call"] = _describe(tool, payload, folder, policy)
    return {"event": event, "folder": folder, "transcript": None}


def _folder(payload: dict[str, Any]) -> str | None:
    """`cwd` is only a tool's, and often empty."""
    roots = payload.get("workspace_roots")
    return path(roots[0] if isinstance(roots, list) and roots else payload.get("cwd"))


def _describe(tool: str, payload: dict[str, Any], folder: str | None, policy: Policy) -> dict[str, Any]:
    fields: dict[str, Any] = {"action": _ACTIONS.get(tool, "other")}
    given = payload.get("tool_input")
    if not isinstance(given, dict):
        return fields
    if tool == "Shell":
        fields.update(shell_fields(given.get("command"), policy))
        if _exited_badly(payload.get("tool_output")):
            fields["failed"] = True
    elif tool == "TodoWrite" and given.get("merge") is not True:
        fields.update(plan_counts(given.get("todos")))
    elif fields["action"] in ("read", "edit"):
        fields.update(_file(given, folder, policy))
    return fields


def _file(source: dict[str, Any], folder: str | None, policy: Policy) -> dict[str, Any]:
    name, edits = source.get("file_path") or source.get("path"), source.get("edits")
    if not isinstance(name, str):
        return {}
    use = {"path": policy.file(name, folder), "added": 0, "removed": 0}
    if isinstance(edits, list):
        counts = [
            changed_lines(e.get("old_string"), e.get("new_string")) for e in edits if isinstance(e, dict)
        ]
        use.update(added=sum(added for added, _ in counts), removed=sum(removed for _, removed in counts))
    return {"files": [use]}


def _exited_badly(output: object) -> bool:
    """A command's `tool_output` is JSON within a string. Quotes in what it printed are escaped there."""
    if not isinstance(output, str):
        return False
    for opening in ('{"exitCode":', ',"exitCode":', ' "exitCode":'):
        if (place := output.rfind(opening)) >= 0:
            value = output[place + len(opening) :][: limits.OUTCOME_BYTES].lstrip()
            return value[:1] in tuple("-123456789")
    return False
