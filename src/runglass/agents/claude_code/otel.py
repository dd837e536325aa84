"""Requests from the `api_request` events that Claude Code exports as OTLP logs in JSON."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct, field

from runglass.agents.claude_code.reading import AGENT, UNNAMED, label
from runglass.agents.times import time_of
from runglass.capture.policy import clean
from runglass.facts.base import Count, scoped
from runglass.facts.merge import BY_REQUEST_ID
from runglass.facts.model import Facts, Purpose, Request, Session


class _Attribute(Struct):
    key: str = ""
    value: dict[str, Any] = {}


class _Record(Struct):
    attributes: list[_Attribute] = []


class _Scope(Struct, rename="camel"):
    log_records: list[_Record] = []


class _Resource(Struct, rename="camel"):
    scope_logs: list[_Scope] = []


class _Export(Struct, rename="camel"):
    resource_logs: list[_Resource] = []


class _ApiRequest(Struct, kw_only=True):
    session_id: str = field(name="session.id")
    time: datetime = field(name="event.timestamp")
    prompt_id: str | None = field(name="prompt.id", default=None)
    agent_id: str | None = None
    request_id: str
    model: str
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_creation_tokens: Count = 0
    cache_creation_1h_tokens: Count = 0
    context_window_size: Count | None = None
    speed: str | None = None
    effort: str | None = None
    query_source: str = ""
    request_status: str | None = None


def requests_in(body: bytes) -> tuple[list[Facts], int]:
    """Each request with its session, and how many events could not be used. Raises if it is no export."""
    found, bad = [], 0
    for attributes in _events(msgspec.json.decode(body, type=_Export)):
        if attributes.get("event.name") != "api_request":
            continue
        try:
            # Without its request id, an event cannot be told from the transcript's line for the same call.
            event = msgspec.convert(attributes, _ApiRequest, strict=False)
        except msgspec.ValidationError:
            bad += 1
            continue
        if (at := time_of(event.time)) and event.request_id:
            found.append(Facts(Session(AGENT, clean(event.session_id), at), requests=[_request(event, at)]))
        else:
            bad += 1
    return found, bad


def _events(export: _Export) -> Iterator[dict[str, Any]]:
    for resource in export.resource_logs:
        for scope in resource.scope_logs:
            for record in scope.log_records:
                yield {each.key: next(iter(each.value.values()), None) for each in record.attributes}


def _request(event: _ApiRequest, at: int) -> Request:
    source, id = event.query_source, clean(event.request_id)
    delegated = source.startswith("agent:")
    main = not source or source.startswith(("repl_main_thread", "sdk"))
    purpose: Purpose = "turn" if main or delegated else "compaction" if source == "compact" else "side"
    cancelled = event.request_status == "cancelled"  # Its output is then the client's own guess.
    return Request(
        BY_REQUEST_ID + scoped(id, clean(event.session_id)),
        at,
        clean(event.model),
        event.input_tokens,
        0 if cancelled else event.output_tokens,
        event.cache_read_tokens,
        max(event.cache_creation_tokens - event.cache_creation_1h_tokens, 0),
        event.cache_creation_1h_tokens,
        fast=event.speed == "fast",
        purpose=purpose,
        partial=cancelled,
        request_id=id,
        prompt_id=label(event.prompt_id),
        subagent=(label(event.agent_id) or UNNAMED) if delegated else None,
        effort=label(event.effort),
        context_window=event.context_window_size,
    )
