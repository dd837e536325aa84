"""Turns one session's facts into the rows that reports read. Pure, so that import workers can do it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any, TypeVar

import msgspec

from runglass import limits
from runglass.facts.model import Facts, Request, ToolCall
from runglass.ledger.spend import Spend, subagent_types
from runglass.pricing.table import Prices
from runglass.runs.machine import derive_runs
from runglass.runs.model import OPEN, Run, RunFacts, Wait
from runglass.store.database import Row
from runglass.store.derived import Derived, Previous, Thread

Cells = dict[tuple[Any, ...], list[int]]
F = TypeVar("F", Request, ToolCall)
_started_at = attrgetter("started_at")
_encode = msgspec.msgpack.Encoder().encode


def derive(facts: Facts, previous: Run | None, prices: Prices, side_calls: list[Request]) -> Derived:
    """`facts` are merged, and are all those from a restart point on; `previous` is what came with it."""
    runs = derive_runs(facts, previous)
    starts = sorted(each.run.started_at for each in runs)
    before = previous if isinstance(previous, Previous) else None
    types = (before.subagent_types if before else {}) | subagent_types(facts)
    spend = Spend(prices, types, before.thread if before else Thread())
    derived = Derived(subagent_types=types)
    tools: Cells = {}
    files: Cells = {}
    stray_requests = _strays(facts.requests, [each.requests for each in runs], starts)
    for gap, calls in _strays(facts.tools, [each.tools for each in runs], starts).items():
        _tally(calls, (), -1 - gap, "", "", tools, files)

    reached = previous.last_at if previous else -1
    spend.add(stray_requests.get(0, ()), "", "")
    for n, each in enumerate(sorted(runs, key=lambda each: each.run.started_at)):
        run = each.run
        branch, model = run.branch or "", run.model or ""
        first_at, last_at = _reach(each)
        # Deriving can start again here only if no run has facts on both sides.
        clean = not run.beside and reached < first_at == run.started_at
        restart = _encode(spend.main) if clean else None
        reached = max(reached, last_at)
        requests, tokens, cost, unpriced, partial = spend.add(each.requests, run.id, branch)
        spend.add(stray_requests.get(n + 1, ()), "", branch)
        _tally(each.tools, run.waits, n, branch, model, tools, files)
        is_open = run.state in OPEN
        uncounted = not requests and not is_open and (run.state == "finished" or run.tool_calls > 0)
        derived.runs.append(
            (
                *(run.started_at, n, branch, model, run.category, run.state, run.id),
                None if is_open else run.ended_at or run.last_at,
                *(run.last_at, tokens, restart, _encode(run), _searchable(run)),
                *(1, run.active_ms, run.waiting_ms, requests, cost, unpriced, partial, int(uncounted)),
            )
        )
        for wait in run.waits:
            if wait.ended_at is not None:
                length = wait.ended_at - wait.started_at
                derived.waits.append(
                    (wait.started_at, len(derived.waits), branch, model, wait.reason, 1, length)
                )

    derived.spend = spend.rows()
    if side_calls:
        sides = Spend(prices, {}, Thread())
        sides.add(side_calls, "", (runs[-1].run.branch if runs else previous and previous.branch) or "")
        derived.spend += [(at, -1 - n, *rest) for at, n, *rest in sides.rows()]
    derived.tools, derived.files = _rows(tools), _rows(files)
    return derived


def duration_ms(call: ToolCall, waits: Sequence[Wait]) -> int | None:
    """The client's own measure where there is one, else the time to its result less waits for permission.

    `waits` are in the order of time. A call of which only the end was seen has none.
    """
    if call.duration_ms is not None:
        return call.duration_ms
    if call.ended_at is None:
        return None
    took = call.ended_at - call.at
    if waits:
        first, last = (bisect_left(waits, at, key=_started_at) for at in (call.at, call.ended_at))
        for wait in waits[first:last]:
            if wait.reason == "permission" and wait.ended_at and wait.ended_at <= call.ended_at:
                if wait.ended_at == call.ended_at:
                    return None  # Nobody saw the answer, so the wait cannot be told from the work.
                took -= wait.ended_at - wait.started_at
    return took if took > 0 else None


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


def _tally(
    calls: Iterable[ToolCall],
    waits: Sequence[Wait],
    run: int,
    branch: str,
    model: str,
    tools: Cells,
    files: Cells,
) -> None:
    for call in calls:
        slot = call.at // limits.SLOT_MS
        key = (run, slot, branch, model, call.name or "", call.command_class or "")
        if (cell := tools.get(key)) is None:
            cell = tools[key] = [call.at, 0, 0, 0, 0]
        cell[1] += 1
        if (duration := duration_ms(call, waits)) is not None:
            cell[3] += 1
            cell[4] += duration
        if call.interrupted:
            continue
        if call.failed:
            cell[2] += 1
        elif call.files and call.action in ("read", "edit"):
            for file in call.files:
                cell = files.setdefault((run, slot, branch, model, file.path), [call.at, 0, 0, 0, 0])
                cell[1] += 1
                cell[2] += call.action == "edit"
                cell[3] += file.added
                cell[4] += file.removed


def _rows(cells: Cells) -> list[Row]:
    return [(cell[0], n, *key[2:], *cell[1:]) for n, (key, cell) in enumerate(cells.items())]
