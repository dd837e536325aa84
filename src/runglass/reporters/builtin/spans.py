"""A run as a trace, in OpenTelemetry's GenAI semantic conventions (version 1.41)."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from datetime import datetime
from hashlib import blake2b
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from runglass import clock
from runglass.agents import AGENTS
from runglass.reporters.protocol import Event

# The start of a model's name, to the conventions' name for who serves it.
_PROVIDERS = {
    ("claude",): "anthropic",
    ("anthropic.", "us.", "eu.", "apac.", "global.", "arn:aws"): "aws.bedrock",
    ("gpt", "o1", "o3", "o4", "codex"): "openai",
    ("gemini",): "gcp.gemini",
}
_AGENTS_PROVIDERS = {"claude_code": "anthropic", "codex": "openai", "gemini": "gcp.gemini"}


def attributes(values: Mapping[str, object]) -> list[KeyValue]:
    """What is unknown is left out."""
    kinds = {bool: "bool_value", int: "int_value", float: "double_value", str: "string_value"}
    given: dict[str, Any] = {key: value for key, value in values.items() if value is not None}
    return [KeyValue(key=key, value=AnyValue(**{kinds[type(v)]: v})) for key, v in given.items()]


def _ms(time: str) -> int:
    return clock.to_ms(datetime.fromisoformat(time))


def _provider(model: str, agent: str) -> str:
    if model.startswith("claude") and "@" in model:
        return "gcp.vertex_ai"
    known = (provider for starts, provider in _PROVIDERS.items() if model.startswith(starts))
    return next(known, _AGENTS_PROVIDERS.get(agent, agent))


def _usage(requests: list[dict[str, Any]]) -> dict[str, object]:
    if not requests:
        return {}
    read = sum(request["cache_read"] for request in requests)
    written = sum(request["cache_write_5m"] + request["cache_write_1h"] for request in requests)
    costs = [request["cost_usd"] for request in requests]
    return {
        # The conventions count cached tokens as input, too.
        "gen_ai.usage.input_tokens": read + written + sum(request["input"] for request in requests),
        "gen_ai.usage.output_tokens": sum(request["output"] for request in requests),
        "gen_ai.usage.cache_read.input_tokens": read,
        "gen_ai.usage.cache_creation.input_tokens": written,
        "runglass.cost_usd": None if None in costs else round(float(sum(costs)), 10),
    }


class Trace:
    """Ids are hashes of the facts' keys, so a trace that is sent twice is the same trace."""

    def __init__(self, event: Event) -> None:
        self._event, self._agent = event, str(event.get("agent"))
        self._id = blake2b(f"{self._agent} {event['run_id']}".encode(), digest_size=16).digest()
        self._tools: list[dict[str, Any]] = event.get("tools", [])
        self._requests: list[dict[str, Any]] = event.get("requests", [])
        self._start, self._end = _ms(event["started_at"]), _ms(event.get("ended_at") or event["time"])
        # A subagent's work hangs under the tool call that started it.
        self._parents = {tool["child"]: f"tool {tool['id']}" for tool in self._tools if tool.get("child")}

    def _span_id(self, key: str) -> bytes:
        return blake2b(key.encode(), key=self._id, digest_size=8).digest()

    def _span(self, key: str, name: str, start: int, end: int, values: Mapping[str, object]) -> Span:
        shared = {
            "gen_ai.operation.name": name.split()[0],
            "gen_ai.conversation.id": self._event["session_id"],
        }
        return Span(
            trace_id=self._id,
            span_id=self._span_id(key),
            name=name,
            kind=Span.SPAN_KIND_INTERNAL,
            start_time_unix_nano=start * 1_000_000,
            end_time_unix_nano=max(start, end) * 1_000_000,
            attributes=attributes({**shared, **values}),
            status=Status(code=Status.STATUS_CODE_ERROR) if values.get("error.type") else None,
        )

    def _under(self, fact: dict[str, Any], span: Span) -> Span:
        span.parent_span_id = self._span_id(self._parents.get(fact.get("subagent"), "run"))
        return span

    def _run(self) -> Span:
        event = self._event
        name = AGENTS[self._agent][1] if self._agent in AGENTS else self._agent
        model = next((r["model"] for r in self._requests if not r.get("subagent")), None)
        values = {
            "gen_ai.agent.name": name,
            "gen_ai.provider.name": _provider(model or "", self._agent),
            "gen_ai.request.model": model,
            "error.type": "_OTHER" if event.get("state") == "failed" else None,
            "runglass.run.id": event["run_id"],
            "runglass.run.state": event.get("state"),
            "runglass.run.category": event.get("category"),
            "runglass.run.waiting_s": event.get("waiting_s"),
            "runglass.project": event.get("project"),
        }
        return self._span(
            "run", f"invoke_agent {name}", self._start, self._end, values | _usage(self._requests)
        )

    def _tool(self, tool: dict[str, Any]) -> Span:
        start = _ms(tool["started_at"])
        values = {
            "gen_ai.tool.name": tool["name"],
            "gen_ai.tool.call.id": tool["id"],
            "error.type": "tool_error" if tool.get("failed") else None,
            "runglass.tool.command_class": tool.get("command_class"),
            "runglass.tool.end_unknown": None if tool.get("ended_at") else True,
        }
        end = _ms(tool["ended_at"]) if tool.get("ended_at") else start
        return self._span(
            f"tool {tool['id']}", f"execute_tool {tool['name'] or ''}".strip(), start, end, values
        )

    def _models(self) -> Iterator[Span]:
        """Agents note only when a response came. It is taken to start as the step before it ended."""
        steps: dict[str | None, list[int]] = {}
        for fact in (*self._tools, *self._requests):
            if time := fact.get("ended_at") or fact.get("time"):
                steps.setdefault(fact.get("subagent"), []).append(_ms(time))
        for times in steps.values():
            times.sort()
        began = {tool["child"]: _ms(tool["started_at"]) for tool in self._tools if tool.get("child")}
        for request in self._requests:
            end, model, thread = _ms(request["time"]), request["model"], request.get("subagent")
            before = bisect_left(steps[thread], end)
            start = steps[thread][before - 1] if before else began.get(thread, end if thread else self._start)
            values = {
                "gen_ai.provider.name": _provider(model, self._agent),
                "gen_ai.request.model": model,
                "gen_ai.response.model": model,
                "gen_ai.response.id": request["id"],
                **_usage([request]),
            }
            span = self._span(f"request {request['id']}", f"chat {model}", min(start, end), end, values)
            span.kind = Span.SPAN_KIND_CLIENT
            yield self._under(request, span)

    def spans(self) -> list[Span]:
        return [self._run(), *(self._under(tool, self._tool(tool)) for tool in self._tools), *self._models()]
