"""How sightings become facts. Every rule is idempotent and independent of order."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

from msgspec.structs import astuple, replace

from runglass import limits
from runglass.facts.events import Event
from runglass.facts.model import Facts, Request, Session, ToolCall, Total

Keyed = Event | ToolCall | Request | Total
K = TypeVar("K", Event, ToolCall, Request, Total)
F = TypeVar("F", Event, ToolCall, Request, Total, Session)

LISTS = ("events", "tools", "requests", "totals")
# The key of a request that is known only by its request id, as OpenTelemetry knows it.
BY_REQUEST_ID = "request:"
# The key of a tool call whose hook had no id for it. It stands until the transcript shows the calls.
MINTED = "minted:"

_at, _in_order = attrgetter("at"), attrgetter("at", "key")


def fill(a: F, b: F) -> F:
    """Fields fill each other in, the greater value settles a difference, and the earliest time holds."""
    pairs = zip(astuple(a), astuple(b), strict=True)
    both = type(a)(*[x if y is None or (x is not None and x >= y) else y for x, y in pairs])
    both.at = min(a.at, b.at)
    return both


def merge_requests(a: Request, b: Request) -> Request:
    """The sighting with the most output wins whole, dated when the request was first seen."""
    best = max(a, b, key=_standing) if a.output == b.output else a if a.output > b.output else b
    return replace(best, at=min(a.at, b.at))


def _standing(request: Request) -> tuple[object, ...]:
    # A side question replays the main thread's response: the main thread made it.
    facts = astuple(request)[2:]
    return not request.partial, request.subagent is None, request.context, [(v is not None, v) for v in facts]


def merge_sessions(a: Session, b: Session) -> Session:
    both = fill(a, b)
    named = min(a, b, key=lambda session: (session.project is None, session.at, session.project))
    both.project = named.project
    if named.project is not None:
        both.at = named.at
        both.matches = tuple(sorted({m for s in (a, b) if s.project == named.project for m in s.matches}))
    return both


def _distinct(sightings: Iterable[K], rule: Callable[[K, K], K]) -> list[K]:
    known: dict[str, K] = {}
    for sighting in sightings:
        before = known.get(sighting.key)
        known[sighting.key] = sighting if before is None else rule(before, sighting)
    return sorted(known.values(), key=_in_order)


def merge(bundles: list[Facts]) -> Facts:
    """One session's facts, each once and in the order of time."""
    session = bundles[0].session
    for bundle in bundles[1:]:
        if bundle.session != session:
            session = merge_sessions(session, bundle.session)
    return Facts(
        session,
        _distinct(chain.from_iterable(b.events for b in bundles), fill),
        _distinct(chain.from_iterable(b.tools for b in bundles), fill),
        _distinct(chain.from_iterable(b.requests for b in bundles), merge_requests),
        _distinct(chain.from_iterable(b.totals for b in bundles), fill),
        max(b.horizon for b in bundles),
    )


def joined(facts: Facts, transcribed: bool | None = None) -> Facts:
    """Merged facts in which what two witnesses know by different keys stands once.

    `transcribed` says whether a transcript has shown any call, for facts that are only a part of the whole.
    """
    if transcribed is None:
        transcribed = not all(call.hook for call in facts.tools)
    if transcribed and any(call.key.startswith(MINTED) for call in facts.tools):
        facts = replace(facts, tools=[call for call in facts.tools if not call.key.startswith(MINTED)])
    loose = {r.request_id: r for r in facts.requests if r.key.startswith(BY_REQUEST_ID)}
    if not loose:
        return facts
    requests = []
    for request in facts.requests:
        if request.key.startswith(BY_REQUEST_ID):
            continue
        other = loose.pop(request.request_id, None)
        if other is not None and other.output > request.output:
            request = replace(request, output=other.output, partial=False)
        requests.append(request)
    return replace(facts, requests=sorted([*requests, *loose.values()], key=_in_order))


def every(facts: Facts) -> Iterator[Keyed]:
    return chain(facts.events, facts.tools, facts.requests, facts.totals)


def part(facts: list[K], since: int, until: int = limits.MAX_TIME_MS + 1) -> list[K]:
    """Of facts that are in the order of time."""
    return facts[bisect_left(facts, since, key=_at) : bisect_left(facts, until, key=_at)]


def between(facts: Facts, since: int, until: int = limits.MAX_TIME_MS + 1) -> Facts:
    """The same session with only the merged facts of a period."""
    return replace(facts, **{name: part(getattr(facts, name), since, until) for name in LISTS})


def select(facts: Facts, keep: Callable[[Any], bool]) -> Facts:
    """The same session with only the facts that `keep` accepts."""
    return replace(facts, **{name: list(filter(keep, getattr(facts, name))) for name in LISTS})
