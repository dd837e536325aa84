"""Looks after open runs between facts: the collector ticks it, and so does a command when none runs."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from runglass import limits
from runglass.config import Config
from runglass.facts.model import Facts
from runglass.home import Home
from runglass.live import snapshot
from runglass.live.board import board, new_forecasts
from runglass.live.lines import lines
from runglass.live.model import Board
from runglass.live.news import announce
from runglass.store.database import LOCAL, Database
from runglass.store.runs import open_runs

if TYPE_CHECKING:
    from runglass.live.forecasts import Forecasts


def _clocks() -> tuple[int, int]:
    """The wall clock, and one that stands still while the machine sleeps."""
    return time.time_ns() // 1_000_000, time.monotonic_ns() // 1_000_000


class Watcher:
    def __init__(
        self,
        home: Home,
        db: Database,
        record: Callable[[Facts], object],
        clocks: Callable[[], tuple[int, int]] = _clocks,
    ) -> None:
        self.home, self.db, self.record, self.clocks = home, db, record, clocks
        self.busy = False  # Something can change without a new fact, so ticks should go on.
        self.due_at: int | None = None  # When it wants a tick sooner than usual.
        self._clocks_were = clocks()
        self._forecasts: Forecasts | None = None
        self._board: Board | None = None
        self._shown: object = None
        self._lines: dict[str, str] = {}
        self._fresh = range(0)  # The times for which the snapshot need not be renewed.

    def tick(self, config: Config, now: int, changed: set[int]) -> bool:
        """Returns whether anything on the board has changed, but for the times that count on."""
        different = bool(changed)
        # Busy agents cause many ticks a second, and each would delay the next event.
        looked_at = self._board.now if self._board else now - limits.LOOK_MS
        skipped = 0 <= now - looked_at < limits.LOOK_MS
        if self._board is None or not skipped:
            different |= self._look(config, now)
            self._board = board(self.db, config, now, (LOCAL,), self._forecasts)
            different |= self._show(self._board)
        settles_at = announce(self.db, self.home, config, self._board, now)
        due = [settles_at, looked_at + limits.LOOK_MS if skipped else None]
        self.due_at = min(filter(None, due), default=None)
        self.busy = bool(self._board.cards) or self.due_at is not None
        return different

    def _look(self, config: Config, now: int) -> bool:
        """Records what processes, status files and the clocks show."""
        (wall_was, steady_was), (wall, steady) = self._clocks_were, self.clocks()
        self._clocks_were = wall, steady
        runs = open_runs(self.db, LOCAL, now - limits.WATCHED_MS)
        if not runs:
            return False
        from runglass.live.liveness import look

        if self._forecasts is None and any(now < (each.run.lapses_at or 0) for each in runs):
            self._forecasts = new_forecasts(self.db)
        slept = (wall - wall_was) - (steady - steady_was)
        sleep = (wall_was, min(slept, limits.WATCHED_MS)) if slept >= limits.SLEEP_FROM_MS else None
        found = list(look(self.db, config, runs, now, sleep))
        for facts in found:
            self.record(facts)
        return bool(found)

    def _show(self, shown: Board) -> bool:
        text = lines(shown)
        if text != self._lines or shown.now not in self._fresh:
            life = limits.SNAPSHOT_MS if shown.cards else limits.IDLE_SNAPSHOT_MS
            content = {"at": shown.now, "until": shown.now + life, "lines": text}
            snapshot.save(self.home.data, snapshot.SNAPSHOT, content)
            self._fresh = range(shown.now, shown.now + life // 2)
        was, self._lines = self._shown, text
        self._shown = (
            text,
            [(card.run.id, card.run.state) for card in shown.cards + shown.ended],
            shown.budgets,
        )
        return self._shown != was
