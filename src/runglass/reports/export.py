"""All that the store knows, as flat records. One session is in memory at a time."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec.structs import asdict

from runglass import clock, limits
from runglass.facts.events import Event
from runglass.facts.merge import every
from runglass.facts.model import Facts, Request, ToolCall
from runglass.pricing.money import dollars
from runglass.pricing.table import Prices
from runglass.reports.filters import Filter
from runglass.reports.runs import RunRow, presented, run_row
from runglass.runs.machine import derive_runs
from runglass.store import log, lookups, sessions, traces
from runglass.store.database import LOCAL, Database
from runglass.store.runs import runs_of
from runglass.store.sessions import Stored

Kind = Literal["session", "run", "request", "tool_call", "event"]
Record = dict[str, Any]

_SHARED = ("type", "agent", "session_id", "project", "at")
_OWN: dict[Kind, tuple[str, ...]] = {
    "session": ("title", "parent", "version", "entrypoint", "client"),
    "run": tuple(f for f in RunRow.__struct_fields__ if f not in ("forecast", "session", "member")),
    "request": ("run_id", *Request.__struct_fields__, "cost_usd"),
    "tool_call": ("run_id", *ToolCall.__struct_fields__),
    "event": ("run_id", *Event.__struct_fields__),
}
COLUMNS = {kind: tuple(dict.fromkeys((*_SHARED, *own))) for kind, own in _OWN.items()}


def records(
    db: Database, chosen: Filter, kinds: tuple[Kind, ...], prices: Prices, now: int
) -> Iterator[Record]:
    """Session by session. Each record has the `COLUMNS` of its type, and requests add up to `usage`."""
    wanted = dict(chosen.chosen())
    since, until = chosen.period
    ids = set(traces.sessions_before(db, LOCAL, until + limits.WITNESS_SKEW_MS))
    ids.intersection_update(traces.dated_after(db, LOCAL, since), wanted.get("session", ids))
    for id in sorted(ids):
        if (stored := sessions.get(db, id)) is None:
            continue
        session = stored.session
        shared = {"agent": session.agent, "session_id": session.id, "project": session.project}
        if not _among(wanted, agent=session.agent, project=session.project):
            continue
        found = [
            (kind, fields)
            for kind, fields, branch, model in _parts(db, stored, kinds, prices, now)
            if since <= fields["at"] < until and _among(wanted, branch=branch, model=model)
        ]
        if found:
            found.sort(key=lambda part: part[1]["at"])
            for kind, fields in (("session", asdict(session)), *found):
                if kind in kinds:
                    fields |= shared | {"type": kind, "at": clock.iso(fields["at"])}
                    yield {column: fields[column] for column in COLUMNS[kind]}


def _among(wanted: dict[str, tuple[Any, ...]], **names: str | None) -> bool:
    return all(column not in wanted or (name or "") in wanted[column] for column, name in names.items())


def _parts(
    db: Database, stored: Stored, kinds: tuple[Kind, ...], prices: Prices, now: int
) -> Iterator[tuple[Kind, Record, str | None, str | None]]:
    """Each with the branch and the model that filters know it by: its own, else its run's."""
    for each in presented(db, runs_of(db, stored), now):
        yield "run", asdict(run_row(each)) | {"at": each.run.started_at}, each.run.branch, each.run.model
    if kinds == ("run",):
        return
    facts = log.facts_of(db, stored)
    runs = derive_runs(facts)
    owners = {
        fact.key: each.run
        for each in runs
        for fact in every(Facts(facts.session, each.events, each.tools, each.requests))
    }
    in_order = sorted((each.run for each in runs), key=lambda run: run.started_at)
    for request in facts.requests:
        run, cost = owners.get(request.key), prices.cost(request)
        near = run or next((run for run in reversed(in_order) if run.started_at <= request.at), None)
        branch = request.branch or (near.branch if near else None)
        more = {
            "run_id": run and run.id,
            "branch": branch,
            "cost_usd": None if cost is None else dollars(cost),
        }
        yield "request", asdict(request) | more, branch, request.model
    for at, branch, model, *tokens, cost in lookups.side_calls(db, stored.id):
        fields = asdict(Request(f"side:{model}", at, model, *tokens)) | {"purpose": "side", "summed": True}
        fields |= {"run_id": None, "branch": branch or None, "web_searches": None}
        yield "request", fields | {"cost_usd": None if cost is None else dollars(cost)}, branch, model
    others: list[Event | ToolCall] = [] if kinds == ("request",) else [*facts.events, *facts.tools]
    for fact in others:
        run = owners.get(fact.key)
        fields = asdict(fact) | {"run_id": run and run.id}
        if isinstance(fact, ToolCall) and fact.ended_at:
            fields["ended_at"] = clock.iso(fact.ended_at)
        kind: Kind = "event" if isinstance(fact, Event) else "tool_call"
        yield kind, fields, run.branch if run else None, run.model if run else None
