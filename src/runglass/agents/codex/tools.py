"""What Codex's names and tool calls mean, for hooks and rollouts alike. Runs inside the hook."""

from __future__ import annotations

import os

from runglass.capture.edits import plan_counts, shell_fields
from runglass.capture.policy import clean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from runglass.capture.policy import Policy

    Changes = list[tuple[str, int, int]]  # A path, and the lines added and removed.

# Hooks call every shell tool so; a rollout has the name that the model used.
SHELL = "Bash"
PATCH = "apply_patch"
ACTIONS = {
    SHELL: "shell",
    PATCH: "edit",
    "update_plan": "plan",
    "spawn_agent": "delegate",
    "request_user_input": "ask",
    **dict.fromkeys(("view_image", "read_file"), "read"),
    **dict.fromkeys(("web_search", "grep_files", "list_dir"), "search"),
}
# The tools whose input `describe` reads.
DESCRIBED = (SHELL, PATCH, "update_plan", "spawn_agent", "view_image")
_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "container.exec")
# Hooks join these namespaces to a tool's name with nothing between.
_AGENT_NAMESPACES = ("collaboration", "multi_agent_v1")
_FILE_HEADINGS = ("Add File", "Update File", "Delete File")
_THREAD_ID_CHARS = 36


def thread_of(path: str) -> str:
    """A rollout is named `rollout-<time>-<thread id>`."""
    return os.path.basename(path).partition(".")[0][-_THREAD_ID_CHARS:]


def name_of(name: str, namespace: str | None = None) -> str:
    """One name for a tool, whichever witness saw the call."""
    if namespace and namespace.startswith("mcp__"):
        return f"{namespace.rstrip('_')}__{name.lstrip('_')}"
    name = (namespace or "") + name
    for prefix in _AGENT_NAMESPACES:
        name = name.removeprefix(prefix)
    return SHELL if name in _SHELL_TOOLS else name


def describe(name: str, given: dict[str, Any], folder: str | None, policy: Policy) -> dict[str, Any]:
    """The fields of `ToolCall` that follow from a call's input. `files` holds the fields of `FileUse`."""
    fields: dict[str, Any] = {"name": clean(name), "action": ACTIONS.get(name, "other")}
    if name == SHELL:
        fields.update(shell_fields(_script(given.get("cmd") or given.get("command")), policy))
    elif name == PATCH:
        if isinstance(patch := given.get("command") or given.get("input"), str):
            fields["files"] = files(_patched(patch), folder, policy)
    elif name == "update_plan":
        fields.update(plan_counts(given.get("plan")))
    elif name == "view_image" and isinstance(given.get("path"), str):
        fields["files"] = files([(given["path"], 0, 0)], folder, policy)
    elif name == "spawn_agent" and isinstance(given.get("agent_type"), str):
        fields["child_type"] = clean(given["agent_type"])
    return fields


def files(
    changes: Changes, folder: str | None, policy: Policy, within: str | None = None
) -> list[dict[str, Any]]:
    """In the order of their paths, so that two witnesses' lists compare file by file."""
    named = sorted(
        (policy.file(os.path.join(within or "", path), folder), *counts) for path, *counts in changes
    )
    return [{"path": path, "added": added, "removed": removed} for path, added, removed in named]


def _script(command: object) -> object:
    """What the model wrote, where Codex gives a list such as `["/bin/bash", "-lc", script]`."""
    if not isinstance(command, list):
        return command
    words = [word for word in command if isinstance(word, str)]
    return words[-1] if len(words) > 2 and words[-2] in ("-c", "-lc", "-Command") else " ".join(words)


def _patched(patch: str) -> Changes:
    changes: Changes = []
    for section in ("\n" + patch).replace("\n*** End of File", "").split("\n*** ")[1:]:
        heading, _, path = section.partition("\n")[0].partition(": ")
        if heading == "Move to" and changes:
            changes.pop()
        elif heading not in _FILE_HEADINGS:
            continue
        changes.append((path.strip(), section.count("\n+"), section.count("\n-")))
    return changes
