"""A session's latest runs in memory, so that a new fact derives only their last minute again.

A tail is only a cache of the log. Each use checks it against the log, which any process may have written.
"""

from threading import Lock

from runglass import limits
from runglass.facts.growing import Growing, News
from runglass.facts.merge import between
from runglass.facts.model import Facts
from runglass.forecast.history import remember
from runglass.ledger.carry import Carry
from runglass.pricing.table import Prices
from runglass.runs.machine import Machine
from runglass.runs.model import OPEN, Run, RunFacts
from runglass.store import log
from runglass.store.database import Database
from runglass.store.derived import Derived
from runglass.store.sessions import Stored


class Tail:
    """The facts from the restart point `cut` on. `previous` is the run before it."""

    def __init__(self, db: Database, stored: Stored, cut: int, previous: Run | None) -> None:
        self.cut, self.previous, self._session = cut, previous, stored.session
        # Whatever is written between these two is read again, which changes nothing.
        self._place = log.end_of(db, stored.id)
        self._held = Growing(log.sightings(db, stored, max(cut - limits.WITNESS_SKEW_MS, 0)))
        self._machine, self._carry, self._changed_at = Machine(previous), Carry(), 0
        self.open = False  # A hook has shown one of its runs, which is not over.

    def catch_up(self, db: Database, stored: Stored, cut: int) -> bool:
        """Returns whether it is now what a new tail from `cut` would be."""
        if cut != self.cut or (later := log.after(db, stored.id, self._place)) is None:
            return False
        self._session = stored.session
        for place, facts in later:
            self._place = place
            self._carry.clear()  # Another writer has stored the rows since.
            self._add(facts)
        return not later or self._changed_at >= cut

    def _add(self, facts: Facts) -> None:
        self._changed_at = min(self._changed_at, self._held.add(facts))

    def news_in(self, facts: Facts) -> News:
        return self._held.news_in(facts)

    def append(self, db: Database, stored: Stored, news: Facts, last_at: int) -> None:
        self._place = log.append(db, log.FACTS, stored.id, last_at, log.entry_of(news))
        self._add(news)

    def facts(self) -> Facts:
        facts = between(self._held.facts, self.cut)
        facts.session = self._session
        return facts

    def runs(self, facts: Facts) -> tuple[list[RunFacts], int]:
        """With the time before which `facts` are as they were at the last call."""
        changed_at, self._changed_at = self._changed_at, limits.MAX_TIME_MS
        runs = self._machine.runs(facts, changed_at)
        self.open = any(each.run.hook and each.run.state in OPEN for each in runs)
        return runs, changed_at

    def rows(self, prices: Prices) -> Derived:
        """The caller stores them. Side calls are not among them."""
        facts = self.facts()
        runs, changed_at = self.runs(facts)
        derived = self._carry.derive(facts, runs, self.previous, prices, changed_at)
        derived.side_calls_stand = True
        return derived


class Tails:
    """Those of the open runs that were written last. Threads can share it."""

    def __init__(self) -> None:
        self._tails: dict[str, Tail] = {}
        self._lock = Lock()

    def take(self, db: Database, stored: Stored, cut: int, previous: Run | None) -> Tail:
        """It is the caller's until `keep`, so one that a fault leaves half changed is never used again."""
        with self._lock:
            tail = self._tails.pop(str(stored.id), None)
        return tail if tail and tail.catch_up(db, stored, cut) else Tail(db, stored, cut, previous)

    def keep(self, stored: Stored, tail: Tail) -> None:
        if tail.open:
            with self._lock:
                remember(self._tails, str(stored.id), tail, limits.MAX_TAILS)
