"""Turns Cursor's spool records into facts.

The hooks that come before a tool call decide on permission, so a call is seen only when it has ended.
"""

from runglass.agents.sightings import Record, event_of, observed, prompt_of, tool_call_of
from runglass.facts.base import scoped
from runglass.facts.events import Event
from runglass.facts.model import Observed, Request, ToolCall

_ENDINGS = {"completed": "stop", "aborted": "interrupt", "error": "failure"}


def observe(record: Record) -> Observed | None:
    event = record["event"]
    generation = event.get("generation_id")
    turn = scoped(generation, event["session_id"]) if generation else None
    seen = observed(record, *_facts(record, turn))
    seen.facts.session.version = event.get("cursor_version")
    # afterAgentResponse repeats these counts. Without them the turn's tokens are unknown, which is not zero.
    if event["hook_event_name"] == "stop" and "input_tokens" in event and "output_tokens" in event:
        seen.facts.requests.append(_request(record, turn))
    return seen


def _model(record: Record) -> str | None:
    model: str | None = record["event"].get("model_id") or record["event"].get("model")
    return model


def _facts(record: Record, turn: str | None) -> list[Event | ToolCall]:
    event = record["event"]

    def of_turn(kind: str, **fields: object) -> Event:
        return event_of(record, kind, key=f"{kind}:{record['id']}", prompt_id=turn, **fields)

    # One key for the turn's start, whoever tells of it: `cursor-agent -p` sends no beforeSubmitPrompt.
    start = event_of(
        record, "prompt", key=f"prompt:{turn or record['id']}", prompt_id=turn, model=_model(record)
    )
    implied = [start] if turn else []
    match event["hook_event_name"]:
        case "sessionStart":
            return [event_of(record, "session_start", detail="startup", model=_model(record))]
        case "beforeSubmitPrompt":
            start.prompt = prompt_of(record)
            return [start]
        # afterFileEdit tells of the same write, with its lines.
        case "postToolUse" if event.get("tool_name") == "Write":
            return [*implied]
        case "postToolUse" | "postToolUseFailure" | "afterFileEdit":
            return [*implied, _tool_call(record, turn)]
        case "subagentStop":
            known = {"subagent": record["id"], "detail": event.get("subagent_type")}
            return [of_turn("subagent_start", **known), of_turn("subagent_stop", **known)]
        case "preCompact":
            window = event.get("context_window_size")
            return [of_turn("compaction_end", detail=event.get("trigger"), context_window=window)]
        case "stop":
            status = event.get("status")
            return [
                *implied,
                of_turn(_ENDINGS[status]) if status in _ENDINGS else of_turn("stop", detail="unsure"),
            ]
        case "sessionEnd":
            # It is all that `cursor-agent -p` says of how its run ended. Other reasons cancel an open run.
            reason = event.get("reason")
            ended = reason in ("completed", "error")
            ending = [event_of(record, _ENDINGS[reason], key=f"end:{record['id']}")] if ended else []
            return [*ending, event_of(record, "session_end", at=record["time"] + 1, detail=reason)]
    return []


def _tool_call(record: Record, turn: str | None) -> ToolCall:
    event = record["event"]
    call = tool_call_of(record, prompt_id=turn, ended_at=record["time"], duration_ms=event.get("duration"))
    if event.get("is_interrupt"):
        call.interrupted = True
    else:
        call.failed = bool(call.failed) or event["hook_event_name"] == "postToolUseFailure"
    return call


def _request(record: Record, turn: str | None) -> Request:
    """All of a turn's model calls, added up. `input_tokens` includes both cache counts."""
    event = record["event"]
    read, written = event.get("cache_read_tokens", 0), event.get("cache_write_tokens", 0)
    given = event["input_tokens"]
    return Request(
        f"turn:{turn or record['id']}",
        record["time"],
        _model(record) or "unknown",
        # An input that is smaller than the cache counts cannot include them.
        input=given - read - written if given >= read + written else given,
        output=event["output_tokens"],
        cache_read=read,
        cache_write_5m=written,
        summed=True,
        prompt_id=turn,
    )
