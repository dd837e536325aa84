"""One round of the collector's work, and how long it can rest after it."""

import os
import time
from functools import partial

from runglass import clock, limits
from runglass.capture import spool
from runglass.collector import search
from runglass.collector.catch_up import catch_up
from runglass.facts.model import Facts
from runglass.home import Home
from runglass.ledger.record import record
from runglass.live.watcher import Watcher
from runglass.pricing.watching import WatchedTerms
from runglass.reporters.outbox import Outbox
from runglass.store.database import LOCAL
from runglass.store.sqlite import open_sqlite
from runglass.team.upload import destinations
from runglass.web.pulse import Pulse


class Rounds:
    def __init__(self, home: Home, pulse: Pulse) -> None:
        self.home, self.pulse = home, pulse
        self.db = open_sqlite(home.store)
        self.outbox = Outbox(home, partial(destinations, home))
        self._watcher = Watcher(home, self.db, self._record)
        self._terms = WatchedTerms(home)
        self.config, self.prices = self._terms.current()
        self._followed: dict[tuple[str, str], float] = {}  # With when a hook last named each.
        self._others_wrote: object = None
        self._heard_at = self._needed_at = time.monotonic()
        self._search_at = self._tick_at = self._followed_at = 0.0

    def close(self) -> None:
        self.outbox.stop()
        self.db.close()

    def _record(self, facts: Facts) -> None:
        record(self.db, LOCAL, facts, self.prices)

    def _load_settings(self) -> bool:
        """While the config is broken this raises, and events wait: nobody knows what the user allows."""
        before = self.config
        self.config, self.prices = self._terms.current()
        return self.config is not before

    def work(self) -> float:
        """Returns how many seconds may pass before the next round, unless a hook writes."""
        now = time.monotonic()
        different = self._load_settings()
        changed = self._take_in(now)
        # A command has taken facts in or forgotten some, or a delivery has moved on.
        wrote, self._others_wrote = self._others_wrote, self.db.data_version()
        different |= changed is not None or wrote != self._others_wrote
        if different or self._watcher.busy or now >= self._tick_at:
            self._tick_at = now + limits.IDLE_TICK_S
            self.outbox.wake(self.config)
            written = self.db.connection.total_changes
            if self._watcher.tick(self.config, clock.now(), changed or set()) or different:
                self.pulse.beat()
            if self.db.connection.total_changes != written:
                self.outbox.wake(self.config)
        rest = limits.EAGER_TICK_S if now - self._heard_at < limits.EAGER_FOR_S else limits.TICK_S
        due_at = self._watcher.due_at
        return rest if due_at is None else min(rest, max(due_at - clock.now(), 1) / 1000)

    def rest(self, seconds: float) -> None:
        """Ends early when a hook writes. Looking for one file costs less than a library that watches it."""
        now, file = time.monotonic(), str(self.home.spool / spool.LIVE)
        step = limits.SPOOL_STEP_S if now - self._heard_at < limits.LIVELY_S else limits.QUIET_SPOOL_STEP_S
        until = now + seconds
        while (left := until - time.monotonic()) > 0 and not os.access(file, os.F_OK):
            time.sleep(min(step, left))

    def _take_in(self, now: float) -> set[int] | None:
        """The first round leaves history for the second, so that the hook that started it shows at once."""
        folders = search.usual_folders(self.config) if 0 < self._search_at <= now else []
        if folders or not self._search_at:
            self._search_at = now + (limits.RESCAN_S if folders else 0)
        followed = []
        lively = self._watcher.busy or now - self._heard_at < limits.LIVELY_S
        if now - self._followed_at >= (limits.EAGER_TICK_S if lively else limits.IDLE_TICK_S):
            self._followed_at = now
            self._followed = {each: at for each, at in self._followed.items() if now - at < limits.FOLLOW_S}
            followed = list(self._followed)
        intake = catch_up(self.home, self.config, self.db, self.prices, folders, followed)
        if intake is None:
            return None
        self._followed |= dict.fromkeys(intake.followed, now)
        if intake.followed or intake.changed:
            self._heard_at = self._needed_at = now
        return intake.changed

    def idle(self) -> bool:
        """Whether no agent, browser or delivery has needed the collector for long."""
        now = time.monotonic()
        overdue = now - self._needed_at >= limits.IDLE_EXIT_S
        if self.pulse.listeners or self._watcher.busy or (overdue and self.outbox.pending()):
            self._needed_at = now
        return now - self._needed_at >= limits.IDLE_EXIT_S
