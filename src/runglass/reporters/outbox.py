"""The one outbox: a lane for each destination, kept in step with the config."""

import threading
import time
from collections.abc import Callable, Sequence

from runglass import clock, limits
from runglass.config import Config, load_config
from runglass.home import Home
from runglass.reporters import roster
from runglass.reporters.destination import Destination
from runglass.reporters.lane import Lane
from runglass.reporters.subscriber import Subscriber
from runglass.store import outbox
from runglass.store.sqlite import open_sqlite

# Entries that are no facts, yet are read by any destination that asks for them.
_SHARED_KINDS = ("forget",)


class Outbox:
    """Any thread may call it, but not from inside a transaction on the store."""

    def __init__(self, home: Home, more: Callable[[Config], Sequence[Destination]] = lambda _: ()) -> None:
        self._home, self._more = home, more
        self._db = open_sqlite(home.store)
        self._lock = threading.RLock()
        self._config: Config | None = None
        self._lanes: dict[str, Lane] = {}
        self._swept: float | None = None
        self._stopped = False

    def __enter__(self) -> "Outbox":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def wake(self, config: Config) -> None:
        """Has whatever is new delivered, by this config. Returns at once."""
        with self._lock:
            if self._stopped:
                return
            self._config = config
            self._staff(self._destinations(config))
            if self._swept is None or time.monotonic() - self._swept >= limits.OUTBOX_SWEEP_S:
                self._sweep()

    def pending(self) -> int:
        """How many entries wait for the destinations that are at work."""
        with self._lock:
            return sum(outbox.backlog(self._db, at)[0] for at in self._cursors())

    def flush(self, timeout: float = limits.FLUSH_TIMEOUT_S) -> bool:
        """Delivers until nothing waits or the time is up. Returns whether nothing waits."""
        deadline = time.monotonic() + timeout
        with self._lock:
            destinations = self._destinations(self._config or load_config(self._home))
            cursors = outbox.cursors(self._db)
            self._staff(
                [d for d in destinations if d.name in self._lanes or outbox.waits(self._db, cursors[d.name])]
            )
        while True:
            with self._lock:
                behind = [at for at in self._cursors() if outbox.waits(self._db, at)]
                left = deadline - time.monotonic()
                if left <= 0 or all(at.pause_left(clock.now()) > left * 1000 for at in behind):
                    self._sweep()
                    return not behind
                for at in behind:
                    self._lanes[at.name].wake()
            time.sleep(min(left, 0.02))

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            lanes, self._lanes = list(self._lanes.values()), {}
            for lane in lanes:
                lane.stop()
            deadline = time.monotonic() + 2 * limits.REPORT_GRACE_S
            for lane in lanes:
                lane.join(max(deadline - time.monotonic(), 0))
            self._db.close()

    def _cursors(self) -> list[outbox.Cursor]:
        return (
            [at for at in outbox.cursors(self._db).values() if at.name in self._lanes] if self._lanes else []
        )

    def _destinations(self, config: Config) -> list[Destination]:
        enrolled = roster.enrol(self._db, config, clock.now())
        found: list[Destination] = [Subscriber(self._home, config, e) for e in enrolled if e.entry.active]
        found += self._more(config)
        cursors = outbox.cursors(self._db) if found else {}
        for destination in found:
            if destination.name not in cursors or cursors[destination.name].kinds != destination.kinds:
                outbox.begin(self._db, destination.name, destination.kinds)
        return found

    def _staff(self, destinations: Sequence[Destination]) -> None:
        wanted = {destination.name: destination for destination in destinations}
        for name, lane in list(self._lanes.items()):
            if (
                name not in wanted
                or wanted[name].revision != lane.destination.revision
                or not lane.is_alive()
            ):
                self._lanes.pop(name).stop()
        for name, destination in wanted.items():
            if name not in self._lanes:
                self._lanes[name] = Lane(self._home, destination)
                self._lanes[name].start()
            self._lanes[name].wake()

    def _sweep(self) -> None:
        first, self._swept = self._swept is None, time.monotonic()
        dismissed = roster.dismiss(self._db, clock.now())
        outbox.sweep(self._db, _SHARED_KINDS)
        # A process that was killed may have deleted a raw payload without erasing it.
        if dismissed or (first and self._lanes):
            outbox.erase_deleted(self._db)
