"""Turns a Codex rollout into facts."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from runglass import limits
from runglass.agents.codex import calls, usage
from runglass.agents.codex.head import head_of
from runglass.agents.codex.lines import ABSENT, CONTENT, LINES, TEXT, Failure, Payload
from runglass.agents.codex.thread import Thread, minted_at
from runglass.agents.jsonl import decode, decode_lines
from runglass.agents.times import time_of
from runglass.capture.policy import Policy, clean
from runglass.facts.events import Event
from runglass.facts.model import Facts, Observed


def read(path: str, lines: memoryview, state: dict[str, Any], policy: Policy) -> tuple[list[Observed], int]:
    decoded, bad = decode_lines(LINES, lines)
    if (head := state.get("_head") or head_of(path, decoded, resumed=bool(state))) is None:
        return [], bad
    state["_head"] = head
    thread = Thread(head, state, policy)
    position, first_ordinal = thread.position, head.first_ordinal
    if not position.begun:
        _open(thread)
    for line in decoded:
        payload = line.payload
        if payload is None or line.ordinal < first_ordinal:
            continue
        kind = payload.type if line.type in ("event_msg", "response_item") else line.type
        if (take := _READERS.get(kind)) is None:
            continue
        if (at := time_of(line.timestamp)) is None:
            bad += 1
            continue
        # Without turn ids, only the pause after a copy tells where the fork's own history starts.
        if position.copying and not minted_at(position.turn):
            position.copying = at - position.last_at < limits.FORK_COPY_PAUSE_MS
        if not position.copying or kind in _READ_IN_COPIES:
            take(thread, payload, at)
        position.last_at = at
    return [_hand_over(thread, state)], bad


def _open(thread: Thread) -> None:
    position, head = thread.position, thread.head
    position.begun, position.family, position.last_at = True, thread.id, head.at
    if head.branch and not thread.subagent:
        thread.events.append(
            Event(f"checkout:{thread.id}", head.at, "checkout", branch=head.branch, commit=head.commit)
        )


def _hand_over(thread: Thread, state: dict[str, Any]) -> Observed:
    position = thread.position
    _end_unmarked_turn(thread, "likely")
    if position.undecided:
        # The sighting that follows once its purpose is known outranks this one.
        thread.requests.append(replace(position.undecided, partial=True))
    for request in thread.requests:
        request.branch = thread.head.branch
    state.update(position=msgspec.to_builtins(position), _folder=thread.folder)
    facts = Facts(thread.session, thread.events, list(thread.tools.values()), thread.requests)
    return Observed(facts, thread.folder, usage.plan_limits(thread))


def _end_unmarked_turn(thread: Thread, detail: str | None) -> None:
    """The oldest clients mark neither end of a turn: it is over when the model's last word is a message."""
    position = thread.position
    if position.turn is None and position.announced and position.answered:
        thread.event("stop", position.worked_at, detail=detail)


def _session_meta(thread: Thread, payload: Payload, at: int) -> None:
    if payload.id and clean(payload.id) != thread.id:
        thread.position.copying, thread.position.family = True, clean(payload.id)


def _task_started(thread: Thread, payload: Payload, at: int) -> None:
    usage.settle(thread)
    if payload.root_turn_id == thread.position.turn is not None and not thread.position.ended:
        return  # A review's subagent, whose start is repeated here.
    turn_at, thread_at = minted_at(payload.turn_id), minted_at(thread.id)
    if turn_at and thread_at and (thread.head.forked_from or thread.position.copying):
        thread.position.copying = turn_at < thread_at
    thread.begin(at, payload)
    if thread.subagent and not thread.position.copying:
        thread.event("subagent_start", at, detail=thread.head.role)


def _turn_context(thread: Thread, payload: Payload, at: int) -> None:
    position = thread.position
    position.has_context = True
    position.model = clean(payload.model) if payload.model else position.model
    position.effort = payload.effort and clean(payload.effort)
    thread.folder = payload.cwd or thread.folder


def _settings(thread: Thread, payload: Payload, at: int) -> None:
    if settings := payload.thread_settings:
        thread.position.model = clean(settings.model) if settings.model else thread.position.model
        thread.position.fast = settings.service_tier in ("priority", "fast")


def _user_message(thread: Thread, payload: Payload, at: int) -> None:
    if thread.position.turn is None:
        usage.settle(thread)
        _end_unmarked_turn(thread, None)
        thread.begin(at, None)
    images = len(payload.images or ()) + len(payload.local_images or ())
    thread.announce(decode(TEXT, bytes(payload.message)) or "", images)


def _agent_message(thread: Thread, payload: Payload, at: int) -> None:
    # Between agents, the same type names mail, which has no `message`.
    if payload.message is not ABSENT:
        thread.position.spoke = thread.position.answered = True
        thread.position.worked_at = at


def _item_completed(thread: Thread, payload: Payload, at: int) -> None:
    if (item := payload.item) is None:
        return
    if item.type == "UserMessage":
        parts = decode(CONTENT, bytes(item.content)) or []
        text = "\n".join(part.text for part in parts if part.type == "text")
        thread.announce(text, sum("image" in part.type.lower() for part in parts))
    elif item.type in ("AgentMessage", "Plan"):
        thread.position.spoke = True
    elif item.type == "EnteredReviewMode":
        if payload.turn_id != thread.position.turn:
            thread.begin(at, payload)
        thread.announce("/review")
    elif item.type == "ContextCompaction":
        thread.event("compaction_start", min(payload.started_at_ms or at, at))
    else:
        calls.completed(thread, item, payload, at)


def _task_complete(thread: Thread, payload: Payload, at: int) -> None:
    usage.settle(thread)
    thread.position.ended = True
    if payload.error:
        # A kind with details is an object of one key.
        kind = payload.error.codex_error_info if isinstance(payload.error, Failure) else None
        thread.event("failure", at, detail=clean(kind if isinstance(kind, str) else min(kind or ["other"])))
    elif thread.subagent:
        thread.event("subagent_stop", at)
    elif thread.position.announced:
        thread.event("stop", at)
    else:
        # A hook blocked the prompt, so that the rollout never saw it. Only our hook knows of this run.
        thread.event("interrupt", at)


def _turn_aborted(thread: Thread, payload: Payload, at: int) -> None:
    usage.settle(thread)
    thread.position.ended, thread.position.answered = True, False
    thread.event("subagent_stop" if thread.subagent else "interrupt", at)


_READERS: dict[str, Callable[[Thread, Payload, int], None]] = {
    "session_meta": _session_meta,
    "task_started": _task_started,
    "turn_context": _turn_context,
    "thread_settings_applied": _settings,
    "user_message": _user_message,
    "agent_message": _agent_message,
    "item_completed": _item_completed,
    "function_call": calls.started,
    "custom_tool_call": calls.started,
    "function_call_output": calls.returned,
    "custom_tool_call_output": calls.returned,
    "token_usage_record": usage.recorded,
    "token_count": usage.counted,
    "compacted": usage.compacted,
    "task_complete": _task_complete,
    "turn_aborted": _turn_aborted,
}
# These only move the position on. All else in a copy belongs to the parent, whose own file has it.
_READ_IN_COPIES = frozenset({"session_meta", "task_started", "turn_context", "token_count"})
