"""Turns one session's facts into the rows that reports read. Pure, so that import workers can do it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import TypeVar

import msgspec

from runglass import limits
from runglass.facts.merge import between, part
from runglass.facts.model import Facts, Request, ToolCall
from runglass.ledger.spend import Spend, subagent_types
from runglass.ledger.tally import Tally
from runglass.pricing.table import Prices
from runglass.runs.machine import derive_runs
from runglass.runs.model import OPEN, Run, RunFacts
from runglass.store.database import Row
from runglass.store.derived import Derived, Previous, Thread

F = TypeVar("F", Request, ToolCall)
_encode = msgspec.msgpack.Encoder().encode


class Books:
    """The sums so far, by a run's place among the runs. What lies between runs has a negative place."""

    def __init__(self) -> None:
        self.spends: defaultdict[int, Spend] = defaultdict(Spend)
        self.tallies: defaultdict[int, Tally] = defaultdict(Tally)

    def since(self, at: int) -> "Books":
        twin = Books()
        twin.spends.update({place: spend.since(at) for place, spend in self.spends.items()})
        twin.tallies.update({place: tally.since(at) for place, tally in self.tallies.items()})
        return twin


def derive(facts: Facts, previous: Run | None, prices: Prices, side_calls: list[Request]) -> Derived:
    """`facts` are merged, and are all those from a restart point on; `previous` is what came with it.

    Only a whole session has `side_calls`.
    """
    runs, types = derive_runs(facts, previous), types_in(facts, previous)
    derived = rows_of(facts, runs, previous, types, prices, Books())
    if side_calls:
        before = between(facts, 0, side_calls[0].at + 1)
        branches = [event.branch for event in before.events] + [each.branch for each in before.requests]
        sides = Spend()
        sides.add(side_calls, "", next(filter(None, reversed(branches)), ""), prices, {})
        derived.spend += _numbered([sides.rows()], count(-1, -1))
    return derived


def types_in(facts: Facts, previous: Run | None) -> dict[str, str]:
    return (previous.subagent_types if isinstance(previous, Previous) else {}) | subagent_types(facts)


def rows_of(
    facts: Facts,
    runs: list[RunFacts],
    previous: Run | None,
    types: dict[str, str],
    prices: Prices,
    books: Books,
    period: tuple[int, int] = (0, limits.MAX_TIME_MS + 1),
) -> Derived:
    """Enters a period's facts in `books`. Returns their rows, and those of all runs and of their waits."""
    runs = sorted(runs, key=lambda each: each.run.started_at)
    starts = [each.run.started_at for each in runs]
    requests, calls = [part(e.requests, *period) for e in runs], [part(e.tools, *period) for e in runs]
    derived, spends, tallies = Derived(subagent_types=types), books.spends, books.tallies
    for gap, strays in _strays(part(facts.tools, *period), calls, starts).items():
        tallies[-1 - gap].add(strays, (), "", "")
    for gap, some in _strays(part(facts.requests, *period), requests, starts).items():
        spends[-1 - gap].add(some, "", (gap and runs[gap - 1].run.branch) or "", prices, types)

    reached = previous.last_at if previous else -1
    thread = previous.thread if isinstance(previous, Previous) else Thread()
    for n, each in enumerate(runs):
        run = each.run
        if run.started_at >= period[1]:
            break
        branch, model, spend = run.branch or "", run.model or "", spends[n]
        first_at, last_at = _reach(each)
        # Deriving can start again here only if no run has facts on both sides.
        clean = not run.beside and reached < first_at == run.started_at
        restart, reached = _encode(thread) if clean else None, max(reached, last_at)
        thread = spend.threads.setdefault(None, msgspec.structs.replace(thread))
        spend.add(requests[n], run.id, branch, prices, types)
        tallies[n].add(calls[n], run.waits, branch, model)
        derived.runs.append((run.started_at, n, branch, model, *_columns(run, spend, restart)))
        for wait in run.waits:
            if wait.ended_at is not None and wait.started_at >= slot_of(period[0]):
                length = wait.ended_at - wait.started_at
                derived.waits.append(
                    (wait.started_at, len(derived.waits), branch, model, wait.reason, 1, length)
                )
    derived.spend = _numbered((spend.rows() for spend in spends.values()), count())
    derived.tools = _numbered((tally.tool_rows() for tally in tallies.values()), count())
    derived.files = _numbered((tally.file_rows() for tally in tallies.values()), count())
    derived.since = slot_of(period[0])
    return derived


def slot_of(at: int) -> int:
    """Its start. No row spans two slots."""
    return at - at % limits.SLOT_MS


def _numbered(parts: Iterable[list[Row]], numbers: Iterable[int]) -> list[Row]:
    return [(row[0], n, *row[1:]) for row, n in zip(chain.from_iterable(parts), numbers, strict=False)]


def _columns(run: Run, spend: Spend, restart: bytes | None) -> Row:
    """Those of the `runs` table from `category` on."""
    is_open = run.state in OPEN
    uncounted = not spend.requests and not is_open and (run.state == "finished" or run.tool_calls > 0)
    return (
        *(run.category, run.state, run.id, None if is_open else run.ended_at or run.last_at, run.last_at),
        *(spend.tokens, restart, _encode(run), _searchable(run), 1, run.active_ms, run.waiting_ms),
        *(spend.requests, spend.cost, spend.unpriced, spend.partial, int(uncounted)),
    )


def _searchable(run: Run) -> str:
    return run.prompt.text.casefold().replace("\0", " ") if run.prompt else ""


def _reach(each: RunFacts) -> tuple[int, int]:
    """The times of a run's first and last facts."""
    times = [each.run.started_at, each.run.last_at]
    for facts in (each.events, each.tools, each.requests):
        if facts:
            times += (facts[0].at, facts[-1].at)
    return min(times), max(times)


def _strays(facts: list[F], owned: Sequence[list[F]], starts: list[int]) -> dict[int, list[F]]:
    """The facts that belong to no run, by how many runs had started before them."""
    found: dict[int, list[F]] = {}
    if len(facts) != sum(map(len, owned)):
        taken = {fact.key for some in owned for fact in some}
        for fact in facts:
            if fact.key not in taken:
                found.setdefault(bisect_right(starts, fact.at), []).append(fact)
    return found
