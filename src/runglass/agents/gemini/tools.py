"""What Gemini CLI's tool calls mean, for hooks and chat logs alike. Runs inside the hook."""

from __future__ import annotations

from runglass import limits
from runglass.capture.edits import plan_counts, shell_fields
from runglass.capture.fields import keep
from runglass.capture.policy import clean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from runglass.capture.policy import Policy

ACTIONS = {
    "run_shell_command": "shell",
    **dict.fromkeys(("read_file", "read_many_files"), "read"),
    **dict.fromkeys(("replace", "write_file"), "edit"),
    **dict.fromkeys(
        ("glob", "grep_search", "search_file_content", "list_directory", "google_web_search", "web_fetch"),
        "search",
    ),
    **dict.fromkeys(("invoke_agent", "delegate_to_agent"), "delegate"),
    **dict.fromkeys(("ask_user", "exit_plan_mode"), "ask"),
    **dict.fromkeys(("write_todos", "enter_plan_mode"), "plan"),
}
# The lines that Gemini puts after a command's output, other than its exit code.
_TRAILERS = ("</untrusted_context>", "Process Group PGID:", "Background PIDs:", "Signal: (none)")


def describe(name: str, given: object, shown: object, folder: str | None, policy: Policy) -> dict[str, Any]:
    """The fields of `ToolCall` that follow from a call's arguments and, once it has ended, its display."""
    action = ACTIONS.get(name, "other")
    fields: dict[str, Any] = {"name": clean(name), "action": action}
    if not isinstance(given, dict):
        return fields
    if action == "shell":
        fields.update(shell_fields(given.get("command"), policy))
        if given.get("is_background") is True:
            fields["background"] = True
    elif action in ("read", "edit"):
        if isinstance(path := given.get("file_path") or given.get("absolute_path"), str):
            stat = shown.get("diffStat") if isinstance(shown, dict) else None
            lines = keep(stat, counts="model_added_lines model_removed_lines")
            added, removed = lines.get("model_added_lines", 0), lines.get("model_removed_lines", 0)
            fields["files"] = [{"path": policy.file(path, folder), "added": added, "removed": removed}]
    elif action == "delegate" and isinstance(given.get("agent_name"), str):
        fields["child_type"] = clean(given["agent_name"])
    elif name == "write_todos":
        fields.update(plan_counts(given.get("todos")))
    return fields


def command_failed(name: str, output: object) -> bool:
    """Gemini calls a command a success whatever its exit code, and tells only the model."""
    if ACTIONS.get(name) != "shell" or not isinstance(output, str):
        return False
    for line in reversed(output[-limits.OUTCOME_BYTES :].splitlines()):
        if not line.startswith(_TRAILERS):
            return line.startswith(("Exit Code: ", "Signal: ")) and line.partition(": ")[2] not in (
                "0",
                "(none)",
            )
    return False
