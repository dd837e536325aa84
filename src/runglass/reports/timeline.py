"""One session along its time. Times are milliseconds since 1970, for drawing."""

from itertools import groupby

from msgspec import Struct

from runglass.facts.model import Facts, FileUse
from runglass.ledger.spend import UNTYPED, subagent_types
from runglass.ledger.tally import duration_ms
from runglass.pricing.money import dollars
from runglass.pricing.table import Prices
from runglass.reports.filters import Filter
from runglass.reports.insights import FileRow, files
from runglass.reports.runs import RunRow, presented, run_row
from runglass.reports.sessions import SessionRow, sessions
from runglass.reports.usage import Totals, totals
from runglass.runs.model import Wait
from runglass.store import log
from runglass.store import sessions as stored_sessions
from runglass.store.database import Database
from runglass.store.runs import runs_of


class TimedRun(Struct):
    at: int
    until: int  # Its end; else now while it is open, and its last fact once it is unknown.
    waits: list[Wait]
    run: RunRow


class Call(Struct, gc=False):
    at: int
    ended_at: int | None
    duration_ms: int | None
    name: str | None
    action: str | None
    command_class: str | None
    failed: bool | None  # None where its end was not seen.
    interrupted: bool
    subagent: str | None
    files: tuple[FileUse, ...]


class Response(Struct, gc=False):
    at: int
    model: str
    purpose: str
    subagent: str | None
    context: int
    output: int
    cost_usd: float | None
    partial: bool
    summed: bool  # Several calls added up: `context` is not the size of a context.


class Compaction(Struct):
    at: int
    ended_at: int | None
    trigger: str | None
    subagent: str | None


class Subagent(Struct):
    id: str
    type: str
    at: int
    last_at: int
    tool_calls: int = 0
    cost_usd: float | None = None
    lower_bound: bool = False
    unpriced: bool = False


class Checkout(Struct):
    at: int
    branch: str | None
    commit: str | None


class Timeline(Struct):
    session: SessionRow
    totals: Totals  # With the side calls, which have no place in `requests` unless they were seen singly.
    runs: list[TimedRun]
    tools: list[Call]
    requests: list[Response]
    compactions: list[Compaction]
    subagents: list[Subagent]
    files: list[FileRow]  # Most changed first.
    checkouts: list[Checkout]  # Each time that the branch or the commit was another.


def timeline(
    db: Database, session: int, prices: Prices, now: int, members: tuple[int, ...] | None = None
) -> Timeline | None:
    """None if there is no such session among the members', or nothing has happened in it yet."""
    chosen = Filter(session=session, members=members)
    rows = sessions(db, chosen, now).sessions
    if not rows or (stored := stored_sessions.get(db, session)) is None:
        return None
    facts = log.facts_of(db, stored)
    costs = [prices.cost(request) for request in facts.requests]
    runs = []
    for each in presented(db, runs_of(db, stored), now):
        until = each.run.ended_at or (each.run.last_at if each.run.state == "unknown" else now)
        runs.append(TimedRun(each.run.started_at, until, each.run.waits, run_row(each)))
    waits = sorted((wait for each in runs for wait in each.waits), key=lambda wait: wait.started_at)
    return Timeline(
        session=rows[0],
        totals=totals(db, chosen),
        runs=runs,
        tools=[
            Call(
                *(c.at, c.ended_at, duration_ms(c, waits), c.name, c.action, c.command_class),
                *(
                    (c.failed and not c.interrupted) or (None if c.ended_at is None else False),
                    bool(c.interrupted),
                    c.subagent,
                    c.files,
                ),
            )
            for c in facts.tools
        ],
        requests=[
            Response(
                *(r.at, r.model, r.purpose, r.subagent, r.context, r.output),
                *(None if cost is None else dollars(cost), r.partial, r.summed),
            )
            for r, cost in zip(facts.requests, costs, strict=True)
        ],
        compactions=_compactions(facts),
        subagents=_subagents(facts, costs),
        files=files(db, chosen, "edits"),
        checkouts=_checkouts(facts),
    )


def _compactions(facts: Facts) -> list[Compaction]:
    """Hooks and transcripts may each report a start, an end or both. Between two responses they are one."""
    found: list[Compaction] = []
    latest: dict[str | None, Compaction] = {}
    turns = (r for r in facts.requests if r.purpose == "turn")
    turn = next(turns, None)
    for event in facts.events:
        if event.kind not in ("compaction_start", "compaction_end"):
            continue
        while turn and turn.at < event.at:
            latest.pop(turn.subagent, None)
            turn = next(turns, None)
        compaction = latest.get(event.subagent)
        if compaction is None or (event.kind == "compaction_start" and compaction.ended_at is not None):
            compaction = latest[event.subagent] = Compaction(event.at, None, None, event.subagent)
            found.append(compaction)
        compaction.trigger = compaction.trigger or event.detail
        if event.kind == "compaction_end":
            compaction.ended_at = event.at
    return found


def _subagents(facts: Facts, costs: list[int | None]) -> list[Subagent]:
    types = subagent_types(facts)
    found: dict[str, Subagent] = {}
    spent: dict[str, int] = {}

    def seen(id: str, at: int, until: int) -> Subagent:
        if (lane := found.get(id)) is None:
            lane = found[id] = Subagent(id, types.get(id, UNTYPED), at, until)
        lane.at, lane.last_at = min(lane.at, at), max(lane.last_at, until)
        return lane

    for call in facts.tools:
        if call.subagent:
            seen(call.subagent, call.at, call.ended_at or call.at).tool_calls += 1
    for request, cost in zip(facts.requests, costs, strict=True):
        if request.subagent:
            lane = seen(request.subagent, request.at, request.at)
            lane.unpriced |= cost is None
            lane.lower_bound |= cost is None or request.partial
            if cost is not None:
                spent[request.subagent] = spent.get(request.subagent, 0) + cost
    for event in facts.events:
        # The client also reports the end of helpers of its own that never showed themselves.
        if event.subagent and (event.kind == "subagent_start" or event.subagent in found):
            seen(event.subagent, event.at, event.at)
    for id, units in spent.items():
        found[id].cost_usd = dollars(units)
    return sorted(found.values(), key=lambda lane: lane.at)


def _checkouts(facts: Facts) -> list[Checkout]:
    """Transcripts name the branch at each request; only hooks see the commit."""
    sightings = [(e.at, e.branch, e.commit) for e in facts.events if e.branch or e.commit]
    named = (request for request in facts.requests if request.branch and not request.subagent)
    sightings += [(next(same).at, branch, None) for branch, same in groupby(named, lambda r: r.branch)]
    found: list[Checkout] = []
    for at, branch, commit in sorted(sightings, key=lambda sighting: sighting[0]):
        last = found[-1] if found else None
        if last is None or last.branch != branch or (commit and last.commit not in (None, commit)):
            found.append(Checkout(at, branch, commit))
        elif commit:
            last.commit = commit
    return found
