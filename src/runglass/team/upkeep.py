"""What a team's server does by the clock. Of several processes, the one that holds the lease does it."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress

from runglass import clock, limits
from runglass.errors import shielded, trace
from runglass.ledger import rules
from runglass.live import learning
from runglass.pricing.watching import Terms
from runglass.store import heard, passes, upkeep
from runglass.store.database import Database
from runglass.store.pool import Pool, Unavailable
from runglass.store.runs import open_runs
from runglass.team import alerts, erasure, repricing
from runglass.team.environment import log
from runglass.team.terms import TermsFile


def _learn_ahead(db: Database, now: int) -> None:
    """Or the page of live runs would have to learn from all that has ended since someone last looked."""
    learnt = 0
    for member in {run.member for run in open_runs(db, None, now - limits.WATCHED_MS)}:
        learnt += learning.learner(db, member).new_runs
        if learnt >= limits.MAX_LEARNT_RUNS:
            return


class Upkeep:
    """The lease also settles whose prices count: those of the process that last started or read a change."""

    def __init__(self, pool: Pool, terms: TermsFile) -> None:
        self._pool, self._terms = pool, terms
        self._name = os.urandom(8).hex()
        self._announced: str | None = None
        self._held: Terms | None = None
        self._stopped = threading.Event()
        self.courier = alerts.Courier(pool, terms.home.config_file.parent)
        # Working costs out again can take long, and budgets must not wait for it.
        self._threads = [
            threading.Thread(target=self._repeat, args=(chore,), name="upkeep", daemon=True)
            for chore in (self.watch, self.tidy)
        ]

    def start(self) -> None:
        self._lease(clock.now())
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopped.set()
        for thread in self._threads:
            if thread.is_alive():
                thread.join(limits.DATABASE_WAIT_S)
        with suppress(Unavailable), self._pool.connection() as db:
            upkeep.end_lease(db, self._name)

    def _repeat(self, chore: Callable[[int], None]) -> None:
        while not self._stopped.is_set():
            with shielded(lambda error: log.error("Upkeep: %s", trace(error))), suppress(Unavailable):
                chore(clock.now())
            self._stopped.wait(limits.UPKEEP_S)

    def _lease(self, now: int) -> Terms | None:
        terms, ends_at = self._terms.current(), now + limits.LEASE_S * 1000
        stamp = rules.stamp(terms.prices)
        with self._pool.connection() as db:
            held = upkeep.take_lease(db, self._name, stamp, now, ends_at, stamp != self._announced)
        self._announced, self._held = stamp, terms if held else None
        return self._held

    def watch(self, now: int) -> None:
        """Renews the lease and looks at the budgets."""
        if terms := self._lease(now):
            with self._pool.connection() as db:
                alerts.raise_alerts(db, terms.config, now)
            self.courier.send(terms.config, now)

    def tidy(self, now: int) -> None:
        """Brings costs in line with the prices, deletes what has expired, and prepares forecasts."""
        if (terms := self._held) is None:
            return

        def goes_on() -> bool:
            return self._held is terms and not self._stopped.is_set()

        with self._pool.connection() as db:
            repricing.reprice(db, terms, goes_on)
            erasure.retain(db, terms, now, goes_on)
            _learn_ahead(db, now)
            # A login that has just expired is still told so, not that it is unknown.
            passes.sweep(db, now - limits.LOGIN_S * 1000)
            upkeep.sweep_alerts(db, now - limits.ALERT_KEPT_S * 1000)
            heard.sweep(db)
