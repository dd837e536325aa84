"""What the receiver gets is read with OpenTelemetry's own protobuf types."""

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from runglass import Refused, RetryLater, clock, limits
from runglass.testing import deliver, sample_event

START = 1_800_000_000_000


def at(second):
    return clock.iso(START + second * 1000)


def values(holder):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in holder.attributes}


def spans_at(receiver):
    requests = [ExportTraceServiceRequest.FromString(post.body) for post in receiver.posts]
    return [span for request in requests for span in request.resource_spans[0].scope_spans[0].spans]


def seconds(span):
    return tuple(
        (time // 10**6 - START) / 1000 for time in (span.start_time_unix_nano, span.end_time_unix_nano)
    )


def request(id, second, model="claude-sonnet-4-6", cost=0.25, subagent=None):
    tokens = {"input": 1, "output": 20, "cache_read": 300, "cache_write_5m": 4000, "cache_write_1h": 50_000}
    return {"id": id, "time": at(second), "model": model, "cost_usd": cost, "subagent": subagent, **tokens}


def run(name="run.failed"):
    tools = [
        {"id": "t1", "name": "Agent", "started_at": at(2), "ended_at": at(8), "child": "helper"},
        {
            "id": "t2",
            "name": "Bash",
            "started_at": at(4),
            "ended_at": at(7),
            "failed": True,
            "subagent": "helper",
        },
        {"id": "t3", "name": "Read", "started_at": at(9), "ended_at": None},
    ]
    requests = [request("m1", 2), request("m2", 4, "gpt-x", None, "helper"), request("m3", 9)]
    return sample_event(name, run_id="r", started_at=at(0), ended_at=at(10), tools=tools, requests=requests)


def test_a_run_is_a_trace_of_tool_and_model_spans_in_the_genai_conventions(receiver):
    deliver("otlp", run(), url=receiver.url, resource={"deployment.environment.name": "laptop"})

    [post] = receiver.posts
    assert (post.path, post.headers["content-type"]) == ("/v1/traces", "application/x-protobuf")
    resource = ExportTraceServiceRequest.FromString(post.body).resource_spans[0].resource
    assert values(resource) == {"service.name": "claude_code", "deployment.environment.name": "laptop"}
    root, agent, bash, read, first, helper, _ = spans = spans_at(receiver)
    assert [(span.name, seconds(span)) for span in spans] == [
        ("invoke_agent Claude Code", (0, 10)),
        ("execute_tool Agent", (2, 8)),
        ("execute_tool Bash", (4, 7)),
        ("execute_tool Read", (9, 9)),
        ("chat claude-sonnet-4-6", (0, 2)),
        ("chat gpt-x", (2, 4)),
        ("chat claude-sonnet-4-6", (8, 9)),
    ]
    assert {span.trace_id for span in spans} == {root.trace_id} and len(root.trace_id) == 16
    assert len({span.span_id for span in spans}) == 7 and len(root.span_id) == 8
    parents = [b"", root.span_id, agent.span_id, root.span_id, root.span_id, agent.span_id, root.span_id]
    assert [span.parent_span_id for span in spans] == parents
    assert [span for span in spans if span.status.code == Status.STATUS_CODE_ERROR] == [root, bash]
    assert first.kind == Span.SPAN_KIND_CLIENT and values(first) == {
        "gen_ai.operation.name": "chat",
        "gen_ai.conversation.id": "sample-session",
        "gen_ai.provider.name": "anthropic",
        "gen_ai.request.model": "claude-sonnet-4-6",
        "gen_ai.response.model": "claude-sonnet-4-6",
        "gen_ai.response.id": "m1",
        "gen_ai.usage.input_tokens": 54_301,
        "gen_ai.usage.output_tokens": 20,
        "gen_ai.usage.cache_read.input_tokens": 300,
        "gen_ai.usage.cache_creation.input_tokens": 54_000,
        "runglass.cost_usd": 0.25,
    }
    assert values(bash).items() >= {"gen_ai.tool.name": "Bash", "gen_ai.tool.call.id": "t2"}.items()
    assert values(read)["runglass.tool.end_unknown"] is True
    assert values(root)["gen_ai.usage.output_tokens"] == 60
    assert "runglass.cost_usd" not in values(root) | values(helper)  # Unpriced is not free.


def test_a_run_sent_twice_is_the_same_trace_and_a_long_one_comes_in_parts(receiver, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SPANS_PER_REQUEST", 4)
    others = sample_event("run.waiting"), sample_event("Stop")
    deliver("otlp", run(), *others, run(), url=receiver.url + "own/path", events=["*"])
    assert [post.path for post in receiver.posts] == ["/own/path"] * 4
    assert spans_at(receiver)[:7] == spans_at(receiver)[7:]


@pytest.mark.parametrize(
    ("status", "outcome"), [(429, RetryLater), (503, RetryLater), (400, Refused), (500, Refused)]
)
def test_it_tries_again_only_where_the_protocol_allows(receiver, status, outcome):
    receiver.answer = lambda body: status
    with pytest.raises(outcome):
        deliver("otlp", run(), url=receiver.url)


def test_spans_that_the_receiver_rejects_are_not_taken_for_delivered(receiver):
    answer = ExportTraceServiceResponse(partial_success=ExportTracePartialSuccess(rejected_spans=2))
    receiver.answer = lambda body: (200, {}, answer.SerializeToString())
    with pytest.raises(Refused, match="rejected 2 of 7"):
        deliver("otlp", run(), url=receiver.url)
    receiver.answer = lambda body: (200, {}, b"{}")
    assert deliver("otlp", run(), url=receiver.url)
