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

_ITEM_TOOLS = {"CommandExecution": tools.SHELL, "FileChange": tools.PATCH, "WebSearch": "web_search"}


def _files(uses: list[dict[str, Any]]) -> tuple[FileUse, ...]:
    return tuple([FileUse(**use) for use in uses])


def _open(thread: Thread, call_id: str, at: int, name: str | None, given: dict[str, Any]) -> ToolCall:
    fields = tools.describe(name, given, thread.folder, thread.policy) if name else {}
    if "files" in fields:
        fields["files"] = _files(fields["files"])
    thread.tools[call_id] = call = ToolCall(
        thread.key(call_id), at, prompt_id=thread.position.prompt_id, subagent=thread.subagent, **fields
    )
    return call


def started(thread: Thread, payload: Payload, at: int) -> None:
    position = thread.position
    position.spoke, position.answered = True, False
    if not position.announced:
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
    if len(position.calls) >= limits.MAX_OPEN_TRANSCRIPT_CALLS:
        position.calls.clear()
    position.calls.add(payload.call_id)
    _open(thread, payload.call_id, at, name, given)


def returned(thread: Thread, payload: Payload, at: int) -> None:
    call_id = payload.call_id
    if call_id is None or call_id not in thread.position.calls:
        return
    thread.position.calls.remove(call_id)
    call = thread.tools.get(call_id) or _open(thread, call_id, at, None, {})
    call.ended_at = at
    output = memoryview(payload.output)
    head = output[: limits.OUTCOME_BYTES]
    if code := _EXIT.match(head) or _EXIT_AS_JSON.search(output[-limits.OUTCOME_BYTES :]):
        call.failed = call.failed or int(code[1]) != 0
    elif _STILL_RUNNING.match(head):
        call.background = True
    elif _ABORTED.match(head):
        call.interrupted = True
    else:
        call.failed = call.failed or _REFUSED.match(head) is not None


def completed(thread: Thread, item: Item, payload: Payload, at: int) -> None:
    """What Codex itself says of a call that has ended."""
    if item.source == "user_shell":  # The user's own `!command`.
        return
    if item.type == "McpToolCall":
        name = f"mcp__{item.server}__{item.tool}"
    elif item.type == "SubAgentActivity" and item.kind == "started":
        name = "spawn_agent"
    elif not (name := _ITEM_TOOLS.get(item.type, "")):
        return
    # A command can outlive its turn.
    current = payload.turn_id == thread.position.turn
    if current and not thread.position.announced:
        thread.announce()
    call = thread.tools.get(item.id)
    if call is None or call.name is None:
        earlier = call
        call = _open(thread, item.id, min(payload.started_at_ms or at, at), name, {"command": item.command})
        call.prompt_id = call.prompt_id if current else None
        if earlier:
            thread.tools[item.id] = call = fill(earlier, call)
    call.ended_at = at
    # Codex kills the commands of an interrupted turn, and then reports them as failed with -1.
    if item.exit_code == -1 and thread.position.ended:
        call.interrupted = True
    else:
        call.failed = call.failed or item.status in ("failed", "declined") or bool(item.exit_code)
    if isinstance(item.duration, Duration):
        call.duration_ms = item.duration.secs * 1000 + item.duration.nanos // 1_000_000
    if item.agent_thread_id:
        call.child = clean(item.agent_thread_id)
    if touched := _touched(item):
        within = unquote(item.cwd.removeprefix("file://")) if item.cwd else None
        call.files = max(call.files, _files(tools.files(touched, thread.folder, thread.policy, within)))


def _touched(item: Item) -> list[tuple[str, int, int]]:
    if item.changes:
        return [(change.move_path or path, *_lines(change)) for path, change in item.changes.items()]
    return [(part.path, 0, 0) for part in item.parsed_cmd if part.type == "read" and part.path]


def _lines(change: Change) -> tuple[int, int]:
    """Lines added and removed."""
    if change.type == "update":
        hunks = change.unified_diff[max(change.unified_diff.find("@@"), 0) :]
        return hunks.count("\n+"), hunks.count("\n-")
    count = count_lines(change.content)
    return (count, 0) if change.type == "add" else (0, count)
