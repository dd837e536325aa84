"""Prices a session's requests, says what part of the cost had which cause, and sums them into rows."""

from collections.abc import Iterable
from copy import copy

from msgspec import Struct
from msgspec.structs import astuple, replace

from runglass import limits
from runglass.facts.model import Facts, Request
from runglass.pricing.table import Prices
from runglass.store.database import Row
from runglass.store.derived import Thread

# What stands in the place of a subagent's type.
UNTYPED = "subagent"
SIDE_CALLS = "side calls"


class _Cell(Struct, gc=False):
    """One row of the `spend` table, its columns but `n` in their order."""

    at: int
    branch: str
    model: str
    subagent: str
    run: str
    last_at: int = 0
    requests: int = 0
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write_5m: int = 0
    cache_write_1h: int = 0
    cost: int = 0
    unpriced: int = 0
    partial: int = 0
    side_tokens: int = 0
    side_cost: int = 0
    subagent_cost: int = 0
    compaction_cost: int = 0
    misses: int = 0
    miss_cost: int = 0
    growth_cost: int = 0


def subagent_types(facts: Facts) -> dict[str, str]:
    started = {
        e.subagent: e.detail for e in facts.events if e.kind == "subagent_start" and e.subagent and e.detail
    }
    return started | {call.child: call.child_type for call in facts.tools if call.child and call.child_type}


def missed_tokens(before: Thread, request: Request) -> int:
    """How much of what a thread had cached was paid for again after a pause."""
    if request.at - before.at < limits.CACHE_PAUSE_MS or not before.cached or request.model != before.model:
        return 0
    if request.context < before.context:  # Compacted or rewound: the old cache would not have served.
        return 0
    missed = before.context - request.cache_read
    return missed if missed >= max(limits.MIN_CACHE_MISS_TOKENS, before.context // 10) else 0


class Spend:
    """One run's requests so far, or those between two runs."""

    def __init__(self) -> None:
        self.requests = self.tokens = self.cost = self.unpriced = self.partial = 0
        self.threads: dict[str | None, Thread] = {}  # By subagent.
        self._cells: dict[tuple[int, str | None, str, str], _Cell] = {}

    def since(self, at: int) -> "Spend":
        """A copy to go on with. Its rows are only those from the start of a slot on."""
        twin = copy(self)
        twin.threads = {name: copy(thread) for name, thread in self.threads.items()}
        twin._cells = {key: copy(cell) for key, cell in self._cells.items() if cell.at >= at}
        return twin

    def add(
        self, requests: Iterable[Request], run: str, branch: str, prices: Prices, types: dict[str, str]
    ) -> None:
        """`requests` are in order. `types` are those of the subagents."""
        cells, threads = self._cells, self.threads
        for request in requests:
            subagent = types.get(request.subagent, UNTYPED) if request.subagent else ""
            if request.purpose == "side":
                subagent = SIDE_CALLS
            key = (request.at // limits.SLOT_MS, request.branch, request.model, subagent)
            if (cell := cells.get(key)) is None:
                cell = cells[key] = _Cell(request.at, request.branch or branch, request.model, subagent, run)
            context, cost = request.context, prices.cost(request)
            cell.last_at = request.at
            cell.requests += 1
            cell.input += request.input
            cell.output += request.output
            cell.cache_read += request.cache_read
            cell.cache_write_5m += request.cache_write_5m
            cell.cache_write_1h += request.cache_write_1h
            if cost is None:
                cost = 0
                cell.unpriced += 1
                self.unpriced += 1
            if request.partial:
                cell.partial += 1
                self.partial += 1
            cell.cost += cost
            self.requests += 1
            self.tokens += context + request.output
            self.cost += cost
            if request.purpose == "side":
                cell.side_tokens += context + request.output
                cell.side_cost += cost
            elif request.purpose == "compaction":
                cell.compaction_cost += cost
            elif subagent:
                cell.subagent_cost += cost
            if request.purpose == "turn" and not request.summed:
                if (thread := threads.get(request.subagent)) is None:
                    thread = threads[request.subagent] = Thread()
                _explain(cell, thread, request, context, cost, prices)

    def rows(self) -> list[Row]:
        return [astuple(cell) for cell in self._cells.values()]


def _explain(cell: _Cell, thread: Thread, request: Request, context: int, cost: int, prices: Prices) -> None:
    if missed := missed_tokens(thread, request):
        cell.misses += 1
        cell.miss_cost += prices.miss_cost(request, missed) or 0
    if not 0 < thread.least <= context:
        thread.least = context
    if cost and request.cache_read > thread.least:
        short = prices.cost(replace(request, cache_read=thread.least))
        cell.growth_cost += 0 if short is None else max(cost - short, 0)
    thread.at, thread.model, thread.context = request.at, request.model, context
    thread.cached = context > request.input
