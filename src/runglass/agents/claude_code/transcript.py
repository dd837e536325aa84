"""Turns a Claude Code transcript into facts."""

from datetime import datetime
from typing import Any

import msgspec

from runglass import limits
from runglass.agents.claude_code import calls, turns, usage
from runglass.agents.claude_code.history import session_of
from runglass.agents.claude_code.lines import LINES, Block, Line, Message, Progress
from runglass.agents.claude_code.reading import UNNAMED, Position, Reading
from runglass.agents.jsonl import decode_lines
from runglass.agents.times import time_of
from runglass.capture.policy import Policy, clean
from runglass.capture.prompts import kept_text
from runglass.facts.model import Observed

_ATTACHMENTS = ("model_call", "queued_command", "max_turns_reached")


def read(path: str, lines: memoryview, state: dict[str, Any], policy: Policy) -> tuple[list[Observed], int]:
    decoded, bad = decode_lines(LINES, lines)
    position = msgspec.convert(state.get("position", {}), Position)
    reading = Reading(clean(session_of(path)), position, state.get("_folder"), policy)
    for line in decoded:
        if line.type == "progress":
            if (nested := _nested(line)) is None:
                continue
            line = nested
        if line.type == "ai-title":
            reading.title = line.ai_title
        if (take := _READERS.get(line.type)) is None:
            continue
        if line.attachment and line.attachment.type not in _ATTACHMENTS:
            continue
        at = time_of(line.timestamp) if isinstance(line.timestamp, datetime) else None
        if at := at or position.last_at:
            position.last_at = max(position.last_at, at)
            reading.enter(line, at)
            take(reading, line)
        elif line.type == "assistant":
            bad += 1
    state.update(position=msgspec.to_builtins(position), _folder=reading.folder)
    return _hand_over(reading), bad


def _nested(line: Line) -> Line | None:
    """Old clients write a subagent's lines inside the parent's progress lines."""
    if not isinstance(line.data, Progress) or not isinstance(nested := line.data.message, Line):
        return None
    nested.agent_id = line.data.agent_id or nested.agent_id or UNNAMED
    nested.timestamp = nested.timestamp or line.timestamp
    nested.session_id, nested.cwd, nested.git_branch = line.session_id, line.cwd, line.git_branch
    return nested


def _hand_over(reading: Reading) -> list[Observed]:
    for part in reading.parts.values():
        # A file that is known to hold copies never wins a fact from the file that it copied.
        part.facts.horizon = limits.MAX_TIME_MS if reading.position.copied_from else reading.position.last_at
    if reading.title and reading.policy.prompts:
        reading.facts.session.title = clean(kept_text(reading.title))
    return list(reading.parts.values())


def _own_line(reading: Reading) -> None:
    """A fork of a fork has copies from each ancestor in turn, so its parent is known once they end."""
    if reading.position.copied_from:
        reading.facts.session.parent = reading.position.copied_from


def _assistant(reading: Reading, line: Line) -> None:
    if not isinstance(message := line.message, Message):
        return
    if line.is_api_error_message:
        turns.failed(reading, line)
    if message.model == "<synthetic>":
        return
    if line.request_session_id and line.request_session_id != reading.session_id:
        reading.position.copied_from = clean(line.request_session_id)
    else:
        _own_line(reading)
    key = (
        usage.take_response(reading, line, message, message.usage) if message.usage else reading.key_of(line)
    )
    spoke, acted = isinstance(message.content, str), False
    for block in message.content if isinstance(message.content, list) else ():
        if isinstance(block, Block):
            if block.type == "tool_use":
                calls.started(reading, line, block)
                acted = True
            elif block.type == "text":
                spoke = True
    if not line.is_api_error_message:
        turns.answered(reading, line, message, key, spoke and not acted)


def _user(reading: Reading, line: Line) -> None:
    if not isinstance(line.message, Message) or not (content := line.message.content):
        return
    reading.position.response = None
    results = False
    for block in content if isinstance(content, list) else ():
        if isinstance(block, Block) and block.type == "tool_result":
            calls.ended(reading, line, block)
            results = True
    if not results:
        turns.said(reading, line, content)


def _attachment(reading: Reading, line: Line) -> None:
    if line.attachment and line.attachment.type == "model_call":
        usage.take_own_call(reading, line, line.attachment)
    elif line.attachment:
        turns.attached(reading, line, line.attachment)


def _cost_state(reading: Reading, line: Line) -> None:
    _own_line(reading)
    usage.take_total(reading, line)
    turns.exited(reading)


_READERS = {
    "assistant": _assistant,
    "user": _user,
    "system": turns.system,
    "attachment": _attachment,
    "cost-state": _cost_state,
}
