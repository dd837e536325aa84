"""The parts of a spool record that become facts the same way for every agent."""

from typing import Any

import msgspec

from runglass.facts.base import scoped
from runglass.facts.events import Event, Prompt
from runglass.facts.model import Client, Facts, Observed, Session, ToolCall

Record = dict[str, Any]


def session_of(record: Record) -> Session:
    client = record.get("client")
    return Session(
        record["agent"],
        record["event"]["session_id"],
        record["time"],
        entrypoint=record.get("entrypoint"),
        client=msgspec.convert({**client, "at": record["time"]}, Client) if client else None,
    )


def prompt_of(record: Record) -> Prompt | None:
    event = record["event"]
    if "prompt_shape" not in event:
        return None
    return msgspec.convert({**event["prompt_shape"], "text": event.get("prompt", "")}, Prompt)


def event_of(record: Record, kind: str, **fields: Any) -> Event:
    """A hook's event. Its key is the id that `emit` minted."""
    return msgspec.convert(
        {"key": record["id"], "at": record["time"], "kind": kind, "hook": True, **fields}, Event
    )


def tool_call_of(record: Record, **fields: Any) -> ToolCall:
    """A sighting of the call in the record's `tool_call`, keyed by `tool_use_id` where there is one."""
    event = record["event"]
    known = {
        "key": scoped(event.get("tool_use_id") or record["id"], event["session_id"]),
        "at": record["time"],
        "name": event.get("tool_name"),
        "hook": True,
    }
    return msgspec.convert({**known, **event.get("tool_call", {}), **fields}, ToolCall)


def observed(record: Record, *facts: Event | ToolCall) -> Observed:
    events = [fact for fact in facts if isinstance(fact, Event)]
    tools = [fact for fact in facts if isinstance(fact, ToolCall)]
    return Observed(Facts(session_of(record), events, tools, horizon=record["time"]), record.get("folder"))
