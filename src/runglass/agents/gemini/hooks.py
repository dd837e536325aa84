"""Turns Gemini CLI's spool records into facts. Its hooks name neither a turn nor a tool call."""

from datetime import datetime

from runglass import limits
from runglass.agents.sightings import Record, event_of, observed, prompt_of, tool_call_of
from runglass.clock import to_ms
from runglass.facts.merge import MINTED
from runglass.facts.model import Observed

_WAITS = {"ask_user": "question", "exit_plan_mode": "plan"}


def observe(record: Record) -> Observed | None:
    event = record["event"]
    record = {**record, "time": _time(record)}
    match event["hook_event_name"]:
        case "SessionStart":
            return observed(record, event_of(record, "session_start", detail=event.get("source")))
        case "SessionEnd":
            # Without a terminal, this is all that follows both an API error and Ctrl-C.
            return observed(record, event_of(record, "session_end", detail="unsure"))
        case "BeforeAgent":
            return observed(record, event_of(record, "prompt", prompt=prompt_of(record)))
        case "AfterAgent":
            # It also follows an API error, which only the chat log tells.
            return observed(
                record, event_of(record, "stop", detail=None if event.get("replied") else "unsure")
            )
        case "Notification" if event.get("notification_type") == "ToolPermission":
            reason = _WAITS.get(event["details"].get("type"), "permission")
            return observed(record, event_of(record, "waiting", detail=reason))
        case "AfterTool":
            # The chat log has the same call with an id. This one counts only where no log can be read.
            call = tool_call_of(record, key=MINTED + record["id"], ended_at=record["time"])
            return observed(record, event_of(record, "busy"), call)
    return observed(record)


def _time(record: Record) -> int:
    """Gemini's own time for the event, which orders it exactly among the lines of the chat log."""
    minted: int = record["time"]
    try:
        at = to_ms(datetime.fromisoformat(record["event"].get("timestamp", "")))
    except ValueError:
        return minted
    return at if 0 < at <= minted + limits.WITNESS_SKEW_MS else minted
