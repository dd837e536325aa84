"""Tool calls from a transcript's blocks."""

import msgspec

from runglass import limits
from runglass.agents.claude_code.lines import Block, Line, Result
from runglass.agents.claude_code.reading import Reading
from runglass.agents.claude_code.tools import describe, describe_result
from runglass.capture.policy import clean
from runglass.facts.base import scoped
from runglass.facts.model import FileUse, ToolCall


def started(reading: Reading, line: Line, block: Block) -> None:
    key = scoped(clean(block.id) if block.id else reading.key_of(line), reading.session_id)
    name = clean(block.name or "unknown")
    fields = describe(
        name, block.input if isinstance(block.input, dict) else {}, reading.folder, reading.policy
    )
    if "files" in fields:
        fields["files"] = tuple(FileUse(**use) for use in fields["files"])
    call = ToolCall(
        key, reading.at, name, prompt_id=reading.position.turn, subagent=reading.subagent, **fields
    )
    reading.facts.tools.append(call)
    reading.calls[key] = call
    waiting = reading.position.open_calls
    waiting[key] = name
    if len(waiting) > limits.MAX_OPEN_TRANSCRIPT_CALLS:
        del waiting[next(iter(waiting))]


def ended(reading: Reading, line: Line, block: Block) -> None:
    key = scoped(clean(block.tool_use_id or ""), reading.session_id)
    if (name := reading.position.open_calls.pop(key, None)) is None:
        return  # A repeated result, or one whose call was lost.
    call = _sighting(reading, key)
    call.at, call.ended_at, call.failed = min(call.at, reading.at), reading.at, bool(block.is_error)
    reading.position.failed_call = key if block.is_error else None
    if isinstance(result := line.tool_use_result, Result) and result != _NOTHING:
        for field, value in describe_result(name, msgspec.to_builtins(result)).items():
            setattr(call, field, value)


def interrupted(reading: Reading) -> None:
    """The failure just reported was the user's doing."""
    if key := reading.position.failed_call:
        _sighting(reading, key).interrupted = True


_NOTHING = Result()


def _sighting(reading: Reading, key: str) -> ToolCall:
    if (call := reading.calls.get(key)) is None:
        call = reading.calls[key] = ToolCall(key, reading.at, subagent=reading.subagent)
        reading.facts.tools.append(call)
    return call
