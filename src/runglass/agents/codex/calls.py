"""Tool calls in a rollout.

A call that the model makes directly is a `function_call` and its output. One that it makes from a script
(code mode) shows only as an `item_completed`. Exit codes are in that item, or for old clients in the output.
"""

import re
from typing import Any
from urllib.parse import unquote

from runglass import limits
from runglass.agents.codex import tools
from runglass.agents.codex.lines import ARGUMENTS, TEXT, Change, Duration, Item, Payload
from runglass.agents.codex.thread import Thread
from runglass.agents.jsonl import decode
from runglass.capture.edits import count_lines
from runglass.capture.policy import clean
from runglass.facts.merge import fill
from runglass.facts.model import FileUse, ToolCall

# The script around code-mode calls, and polls of something that is already running. No hook fires for them.
_NOT_CALLS = frozenset({"exec", "wait", "write_stdin"})

# These match an output as it stands in the file, a JSON string, and only Codex's own words around it.
_HEADER = rb'"(?:(?:Chunk ID|Wall time|Command): [^\\]*\\n)*'
_EXIT = re.compile(_HEADER + rb"(?:Process exited with code|Exit code:) (-?\d{1,10})")
_EXIT_AS_JSON = re.compile(rb'\\"metadata\\":\{\\"exit_code\\":(-?\d{1,10}),[^{}]*\}\}"$')
_STILL_RUNNING = re.compile(_HEADER + rb"Process running")
_ABORTED = re.compile(_HEADER + rb"aborted")
_REFUSED = re.compile(rb'"(?:[a-z_ ]{0,40}(?:failed|rejected)|unsupported call|execution error)')


def _call(thread: Thread, call_id: str, at: int, fields: dict[str, Any]) -> None:
    if files := fields.get("files"):
        fields["files"] = tuple(FileUse(**use) for use in files)
    key = thread.key(call_id)
    call = ToolCall(key, at, prompt_id=thread.position.prompt_id, subagent=thread.subagent, **fields)
    known = thread.tools.get(key)
    thread.tools[key] = fill(known, call) if known else call


def started(thread: Thread, payload: Payload, at: int) -> None:
    position = thread.position
    position.spoke, position.answered = True, False
    thread.announce()
    if not (payload.name and payload.call_id) or (payload.name in _NOT_CALLS and not payload.namespace):
        return
    name = tools.name_of(payload.name, payload.namespace)
    given: dict[str, Any] = {}
    if name in tools.DESCRIBED:
        if payload.type == "custom_tool_call":
            given = {"command": decode(TEXT, bytes(payload.input))}
        elif arguments := decode(TEXT, bytes(payload.arguments)):
            given = decode(ARGUMENTS, arguments.encode()) or {}
    position.calls.add(clean(payload.call_id))
    _call(thread, payload.call_id, at, tools.describe(name, given, thread.folder, thread.policy))


def returned(thread: Thread, payload: Payload, at: int) -> None:
    call_id = clean(payload.call_id or "")
    if call_id not in thread.position.calls:
        return
    thread.position.calls.remove(call_id)
    output = memoryview(payload.output)
    head = output[: limits.OUTCOME_BYTES]
    fields: dict[str, Any] = {"ended_at": at}
    if code := _EXIT.match(head) or _EXIT_AS_JSON.search(output[-limits.OUTCOME_BYTES :]):
        fields["failed"] = int(code[1]) != 0
    elif _STILL_RUNNING.match(head):
        fields["background"] = True
    elif _ABORTED.match(head):
        fields["interrupted"] = True
    else:
        fields["failed"] = _REFUSED.match(head) is not None
    _call(thread, call_id, at, fields)


def completed(thread: Thread, item: Item, started_at: int | None, at: int) -> None:
    """What Codex itself says of a call that has ended."""
    if item.type == "CommandExecution":
        fields = _command(thread, item)
    elif item.type == "FileChange":
        changed = [
            (change.move_path or path, *_lines(change)) for path, change in (item.changes or {}).items()
        ]
        fields = tools.describe(tools.PATCH, {}, None, thread.policy)
        fields["files"] = tools.files(changed, thread.folder, thread.policy)
    elif item.type == "McpToolCall":
        fields = tools.describe(f"mcp__{item.server}__{item.tool}", {}, None, thread.policy)
    elif item.type == "WebSearch":
        fields = tools.describe("web_search", {}, None, thread.policy)
    elif item.type == "SubAgentActivity" and item.kind == "started" and item.agent_thread_id:
        fields = tools.describe("spawn_agent", {}, None, thread.policy) | {
            "child": clean(item.agent_thread_id)
        }
    else:
        return
    # Codex kills the commands of an interrupted turn, and then reports them as failed with -1.
    if item.exit_code == -1 and thread.position.ended:
        fields["interrupted"] = True
    else:
        fields["failed"] = item.status in ("failed", "declined") or bool(item.exit_code)
    if isinstance(item.duration, Duration):
        fields["duration_ms"] = item.duration.secs * 1000 + item.duration.nanos // 1_000_000
    fields["ended_at"] = at
    _call(thread, item.id, min(started_at or at, at), fields)


def _command(thread: Thread, item: Item) -> dict[str, Any]:
    fields = tools.describe(tools.SHELL, {"command": item.command}, thread.folder, thread.policy)
    if paths := [part.path for part in item.parsed_cmd if part.type == "read" and part.path]:
        within = unquote(item.cwd.removeprefix("file://")) if item.cwd else None
        fields["files"] = tools.files([(path, 0, 0) for path in paths], thread.folder, thread.policy, within)
    return fields


def _lines(change: Change) -> tuple[int, int]:
    """Lines added and removed."""
    if change.type == "update":
        hunks = change.unified_diff[max(change.unified_diff.find("@@"), 0) :]
        return hunks.count("\n+"), hunks.count("\n-")
    count = count_lines(change.content)
    return (count, 0) if change.type == "add" else (0, count)
