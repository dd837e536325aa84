"""Derives a growing run's rows from a late mark on, with the sums that were carried up to it."""

from runglass import limits
from runglass.facts.merge import part
from runglass.facts.model import Facts
from runglass.ledger.derive import Books, rows_of, slot_of, types_in
from runglass.pricing.table import Prices
from runglass.runs.machine import mark_in, stands
from runglass.runs.model import Run, RunFacts
from runglass.store.derived import Derived


class Carry:
    """What the rows before a mark leave to those after it. Its caller stores all rows that it is given."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._mark = 0
        self._books = Books()
        self._subagents: set[str | None] = set()
        self._ended_at = 0  # By when the calls before the mark were over.
        self._grounds: object = None

    def derive(
        self, facts: Facts, runs: list[RunFacts], previous: Run | None, prices: Prices, changed_at: int
    ) -> Derived:
        types = types_in(facts, previous)
        grounds = self._grounds_of(runs, types, prices)
        if not (stands(self._mark, changed_at) and grounds and grounds == self._grounds):
            self.clear()
        given, since, mark = (facts, runs, previous, types, prices), self._mark, mark_in(facts)
        derived = rows_of(*given, self._books.since(0), (since, limits.MAX_TIME_MS + 1))
        if mark > since and runs and runs[0].run.started_at < mark:
            rows_of(*given, self._books, (since, mark))
            self._books = self._books.since(slot_of(mark))
            self._subagents |= {request.subagent for request in part(facts.requests, since, mark)}
            ends = [call.ended_at or 0 for call in part(facts.tools, since, mark)]
            self._mark, self._ended_at = mark, max(mark, self._ended_at, *ends)
            self._grounds = self._grounds_of(runs, types, prices)
        return derived

    def _grounds_of(self, runs: list[RunFacts], types: dict[str, str], prices: Prices) -> object:
        """All that later facts can change about the rows before the mark. None if that cannot be listed."""
        earlier = [each for each in runs if each.run.started_at < self._mark]
        # The main thread's requests are priced run by run, so an earlier run's bear on a later run's rows.
        if any(r.subagent is None for each in earlier[:-1] for r in part(each.requests, self._mark)):
            return None
        return (
            prices.fingerprint,
            {name: types.get(name or "") for name in self._subagents},
            [(each.run.id, each.run.branch, each.run.model) for each in earlier],
            [[wait for wait in each.run.waits if wait.started_at < self._ended_at] for each in earlier],
        )
