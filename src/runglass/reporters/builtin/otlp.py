"""Sends each run that has ended as a trace, by OTLP over HTTP with protobuf."""

from contextlib import suppress

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.common.v1.common_pb2 import InstrumentationScope
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans, ScopeSpans, Span

from runglass import limits
from runglass.reporters.builtin import http
from runglass.reporters.builtin.options import read
from runglass.reporters.builtin.spans import Trace, attributes
from runglass.reporters.protocol import RUN_ENDS, Event, Options, Refused, name_of
from runglass.version import __version__

# OTLP allows another try after these alone.
_RETRYABLE = (429, 502, 503, 504)
_SCHEMA = "https://opentelemetry.io/schemas/1.41.0"


class Settings(http.Endpoint, kw_only=True):
    resource: dict[str, str] = {}


def check(options: Options) -> None:
    http.target(read(options, Settings))


def _request(spans: list[Span], resource: dict[str, str]) -> bytes:
    scope = InstrumentationScope(name="runglass", version=__version__)
    batch = ResourceSpans(
        resource=Resource(attributes=attributes(resource)),
        scope_spans=[ScopeSpans(scope=scope, spans=spans, schema_url=_SCHEMA)],
    )
    return bytes(ExportTraceServiceRequest(resource_spans=[batch]).SerializeToString())


def report(event: Event, options: Options) -> None:
    if name_of(event) not in RUN_ENDS:
        return
    settings = read(options, Settings)
    to = http.target(settings)
    if to.url.path == "/":
        to = to._replace(url=to.url.copy_with(path="/v1/traces"))
    resource = {"service.name": str(event.get("agent")), **settings.resource}
    spans, rejected = Trace(event).spans(), 0
    for first in range(0, len(spans), limits.MAX_SPANS_PER_REQUEST):
        body = _request(spans[first : first + limits.MAX_SPANS_PER_REQUEST], resource)
        response, answer = http.post(to, body, {"Content-Type": "application/x-protobuf"})
        if not response.is_success:
            raise http.failure(response, for_good=response.status_code not in _RETRYABLE)
        with suppress(DecodeError):  # Some receivers acknowledge in JSON or plain text.
            rejected += ExportTraceServiceResponse.FromString(answer).partial_success.rejected_spans
    if rejected:
        raise Refused(f"The receiver rejected {rejected} of {len(spans)} spans.")
