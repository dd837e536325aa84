"""Turns one session's facts into the rows that reports read. Pure, so that import workers can do it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

import msgspec

from runglass import limits
from runglass.facts.merge import between, part
from runglass.facts.model import Facts, Request, ToolCall
from runglass.ledger.spend import Account, Spend, subagent_types
from runglass.ledger.tally import Tally
from runglass.pricing.table import Prices
from runglass.runs.machine import derive_runs
from runglass.runs.model import OPEN, Run, RunFacts
from runglass.store.database import Row
from runglass.store.derived import Derived, Previous, Thread

# By a run's place among the runs. What lies between runs has a negative place.
Accounts = defaultdict[int, Account]
F = TypeVar("F", Request, ToolCall)
_encode = msgspec.msgpack.Encoder().encode


def derive(facts: Facts, previous: Run | None, prices: Prices, side_calls: list[Request]) -> Derived:
    """`facts` are merged, and are all those from a restart point on; `previous` is what came with it.

    Only a whole session has `side_calls`.
    """
    runs, types = derive_runs(facts, previous), types_in(facts, previous)
    derived = rows_of(facts, runs, previous, types, prices, defaultdict(Account))
    if side_calls:
        before = between(facts, 0, side_calls[0].at + 1)
        branches = [event.branch for event in before.events] + [each.branch for each in before.requests]
        sides = Spend(prices, {})
        sides.add(side_calls, "", next(filter(None, reversed(branches)), ""), Account())
        derived.spend += [(at, -1 - n, *rest) for at, n, *rest in sides.rows()]
    return derived


def types_in(facts: Facts, previous: Run | None) -> dict[str, str]:
    return (previous.subagent_types if isinstance(previous, Previous) else {}) | subagent_types(facts)


def rows_of(
    facts: Facts,
    runs: list[RunFacts],
    previous: Run | None,
    types: dict[str, str],
    prices: Prices,
    accounts: Accounts,
    period: tuple[int, int] = (0, limits.MAX_TIME_MS + 1),
) -> Derived:
    """The rows of a period, and those of all runs. `accounts` are brought from its start to its end."""
    runs = sorted(runs, key=lambda each: each.run.started_at)
    starts = [each.run.started_at for each in runs]
    requests, calls = [part(e.requests, *period) for e in runs], [part(e.tools, *period) for e in runs]
    derived, spend, tally = Derived(subagent_types=types, since=period[0]), Spend(prices, types), Tally()
    stray_requests = _strays(part(facts.requests, *period), requests, starts)
    for gap, strays in _strays(part(facts.tools, *period), calls, starts).items():
        tally.add(strays, (), -1 - gap, "", "")
    if 0 in stray_requests:
        spend.add(stray_requests[0], "", "", accounts[-1])

    reached = previous.last_at if previous else -1
    thread = previous.thread if isinstance(previous, Previous) else Thread()
    for n, each in enumerate(runs):
        run = each.run
        if run.started_at >= period[1]:
            break
        branch, model, account = run.branch or "", run.model or "", accounts[n]
        first_at, last_at = _reach(each)
        # Deriving can start again here only if no run has facts on both sides.
        clean = not run.beside and reached < first_at == run.started_at
        restart, reached = _encode(thread) if clean else None, max(reached, last_at)
        thread = account.threads.setdefault(None, msgspec.structs.replace(thread))
        spend.add(requests[n], run.id, branch, account)
        if n + 1 in stray_requests:
            spend.add(stray_requests[n + 1], "", branch, accounts[-2 - n])
        tally.add(calls[n], run.waits, n, branch, model)
        derived.runs.append((run.started_at, n, branch, model, *_columns(run, account, restart)))
        for wait in run.waits:
            if wait.ended_at is not None and wait.started_at >= period[0]:
                length = wait.ended_at - wait.started_at
                derived.waits.append(
                    (wait.started_at, len(derived.waits), branch, model, wait.reason, 1, length)
                )
    derived.spend, (derived.tools, derived.files) = spend.rows(), tally.rows()
    return derived


def _columns(run: Run, account: Account, restart: bytes | None) -> Row:
    """Those of the `runs` table from `category` on."""
    is_open = run.state in OPEN
    uncounted = not account.requests and not is_open and (run.state == "finished" or run.tool_calls > 0)
    return (
        *(run.category, run.state, run.id, None if is_open else run.ended_at or run.last_at, run.last_at),
        *(account.tokens, restart, _encode(run), _searchable(run), 1, run.active_ms, run.waiting_ms),
        *(account.requests, account.cost, account.unpriced, account.partial, int(uncounted)),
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
