"""Fills a home with the demo's history, and plays its live sessions into it."""

from runglass.clock import DAY_MS
from runglass.config import load_config
from runglass.demo import plot
from runglass.facts.model import PlanLimit
from runglass.home import Home, write_atomically
from runglass.ledger.record import record
from runglass.pricing.table import load_prices
from runglass.store import plan_limits
from runglass.store.database import LOCAL
from runglass.store.sqlite import open_sqlite

CONFIG = b"""prompts = true

[collector]
autostart = false

[budgets]
day = 40
month = 600
"""
MINUTE_MS = 60_000
WINDOW_MINUTES = 300


class Stage:
    def __init__(self, home: Home, now: int) -> None:
        write_atomically(home.config_file, CONFIG)
        self.prices = load_prices(home, load_config(home))
        self.db = open_sqlite(home.store)
        self.parts = plot.live(now)
        self.playing = [next(part) for part in self.parts]
        self.opened_at, self.played_to, self.limits_at = now, 0, 0
        with self.db.transaction():
            for script in plot.history(now):
                record(self.db, LOCAL, script.between(0, now), self.prices)
        self._read_limits(now - 40 * MINUTE_MS)
        self.advance(now)

    def advance(self, now: int) -> bool:
        """Records what has happened since the last time. Returns whether anything has."""
        changed = False
        for index, script in enumerate(self.playing):
            facts = script.between(self.played_to, now)
            if facts.events or facts.tools or facts.requests:
                record(self.db, LOCAL, facts, self.prices)
                changed = True
            if script.at <= now:
                self.playing[index] = self.parts[index].send(now)
        if now - self.limits_at >= MINUTE_MS:
            self._read_limits(now)
        self.played_to = now
        return changed

    def _read_limits(self, at: int) -> None:
        minutes = (at - self.opened_at) / MINUTE_MS
        into = (minutes + 170) % WINDOW_MINUTES
        resets_at = at + round((WINDOW_MINUTES - into) * MINUTE_MS)
        week_ends = self.opened_at + 3 * DAY_MS + 200 * MINUTE_MS
        readings = [
            PlanLimit("claude_code", at, WINDOW_MINUTES, round(into * 0.31), resets_at),
            PlanLimit("claude_code", at, 7 * 1440, 38, week_ends),
        ]
        plan_limits.save(self.db, LOCAL, readings)
        self.limits_at = at
