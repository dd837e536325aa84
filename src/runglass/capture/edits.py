"""What is kept of commands, edits and plans. Every agent's `tools.py` counts the same way."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from runglass.capture.policy import Policy


def shell_fields(command: object, policy: Policy) -> dict[str, str]:
    """`command_class`, and the keyed hash that stands for the command."""
    if not isinstance(command, str):
        return {}
    from runglass.capture.commands import command_class

    return {"command_class": command_class(command), "command": policy.command(command)}


def count_lines(text: object) -> int:
    if not isinstance(text, str) or not text:
        return 0
    return text.count("\n") + (not text.endswith("\n"))


def changed_lines(old: object, new: object) -> tuple[int, int]:
    """Lines added and removed when `new` replaces `old`. A line that stands in both is neither."""
    if not (isinstance(old, str) and isinstance(new, str) and old and new):
        return count_lines(new), count_lines(old)
    before, after = old.split("\n"), new.split("\n")
    unmatched: dict[str, int] = {}
    for line in before:
        unmatched[line] = unmatched.get(line, 0) + 1
    common = 0
    for line in after:
        if unmatched.get(line):
            unmatched[line] -= 1
            common += 1
    return len(after) - common, len(before) - common


def plan_counts(entries: object) -> dict[str, int]:
    """`plan_done` and `plan_total` of a to-do list whose entries have a `status`."""
    if not isinstance(entries, list):
        return {}
    statuses = [entry.get("status") for entry in entries if isinstance(entry, dict)]
    return {
        "plan_done": statuses.count("completed"),
        "plan_total": len(statuses) - statuses.count("cancelled"),
    }
