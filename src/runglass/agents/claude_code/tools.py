"""What Claude Code's tool calls mean, for hooks and transcripts alike. Runs inside the hook."""

from __future__ import annotations

from runglass.capture.edits import changed_lines, plan_counts, shell_fields
from runglass.capture.policy import clean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from runglass.capture.policy import Policy

ACTIONS = {
    **dict.fromkeys(("Read", "NotebookRead"), "read"),
    **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), "edit"),
    **dict.fromkeys(("Grep", "Glob", "LS", "LSP", "WebSearch", "WebFetch", "ToolSearch"), "search"),
    **dict.fromkeys(("Bash", "PowerShell"), "shell"),
    **dict.fromkeys(("Agent", "Task", "Workflow"), "delegate"),
    **dict.fromkeys(("AskUserQuestion", "ExitPlanMode"), "ask"),
    **dict.fromkeys(
        ("TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet", "EnterPlanMode"), "plan"
    ),
}
_TASK_STATUSES = ("pending", "in_progress", "completed", "deleted")


def describe(name: str, tool_input: dict[str, Any], folder: str | None, policy: Policy) -> dict[str, Any]:
    """The fields of `ToolCall` that follow from a call's input. `files` holds the fields of `FileUse`."""
    action = ACTIONS.get(name, "other")
    fields: dict[str, Any] = {"action": action}
    if action == "shell":
        fields.update(shell_fields(tool_input.get("command"), policy))
    elif action in ("read", "edit"):
        path = tool_input.get("file_path") or tool_input.get("notebook_path")
        if isinstance(path, str):
            added, removed = _edited_lines(tool_input) if action == "edit" else (0, 0)
            fields["files"] = [{"path": policy.file(path, folder), "added": added, "removed": removed}]
    elif action == "delegate":
        if isinstance(kind := tool_input.get("subagent_type"), str):
            fields["child_type"] = clean(kind)
    elif name == "TodoWrite":
        fields.update(plan_counts(tool_input.get("todos")))
    elif name == "TaskCreate":
        fields["task_status"] = "pending"
    elif name == "TaskUpdate" and tool_input.get("status") in _TASK_STATUSES:
        fields.update(_task(tool_input.get("taskId")), task_status=tool_input["status"])
    if tool_input.get("run_in_background") is True:
        fields["background"] = True
    return fields


def describe_result(name: str, result: object) -> dict[str, Any]:
    """The fields of `ToolCall` that follow from `tool_response`, which transcripts call `toolUseResult`."""
    if not isinstance(result, dict):
        return {}
    fields: dict[str, Any] = {}
    action = ACTIONS.get(name)
    if action == "delegate" and isinstance(result.get("agentId"), str):
        fields["child"] = clean(result["agentId"])
    if name == "TaskCreate" and isinstance(result.get("task"), dict):
        fields.update(_task(result["task"].get("id")))
    if action in ("delegate", "shell") and (result.get("isAsync") is True or result.get("backgroundTaskId")):
        fields["background"] = True
    if action == "shell" and result.get("interrupted") is True:
        fields["interrupted"] = True
    return fields


def _task(task_id: object) -> dict[str, str]:
    """The client numbers its tasks. Anything else that the model writes there could be a task's text."""
    text = str(task_id)
    return {"task": clean(text)} if text.isdigit() else {}


def _edited_lines(tool_input: dict[str, Any]) -> tuple[int, int]:
    edits = tool_input.get("edits")
    added = removed = 0
    for edit in edits if isinstance(edits, list) else (tool_input,):
        if isinstance(edit, dict):
            new = edit.get("new_string") or edit.get("content") or edit.get("new_source")
            more, fewer = changed_lines(edit.get("old_string"), new)
            added, removed = added + more, removed + fewer
    return added, removed
