"""Delivers to one destination: in order, at least once, with back-off, on a thread of its own."""

import logging
import random
import threading
import time
from contextlib import closing

from filelock import FileLock, Timeout

from runglass import clock, limits
from runglass.errors import UserError, shielded, trace
from runglass.home import Home
from runglass.reporters.destination import Destination, Refused, RetryLater
from runglass.store import outbox
from runglass.store.database import Database
from runglass.store.sqlite import open_sqlite

logger = logging.getLogger("runglass.reporters")

# How soon a lane looks again at what another process or a reader keeps from it.
_GLANCE_S = 0.05


def back_off(failures: int) -> float:
    """Scattered a little, so that the machines of a team do not return to its server in step."""
    pause = min(limits.FIRST_RETRY_S * 2.0 ** min(failures - 1, 32), limits.LONGEST_RETRY_S)
    return pause * random.uniform(0.75, 1)


def turn(home: Home, name: str) -> FileLock:
    """Held over each delivery, so that the collector and `flush` take turns and keep the order."""
    folder = home.data / "outbox"
    folder.mkdir(mode=0o700, exist_ok=True)
    return FileLock(folder / f"{name.encode().hex()[:200]}.lock", mode=0o600)


class Lane(threading.Thread):
    def __init__(self, home: Home, destination: Destination) -> None:
        super().__init__(name=f"outbox {destination.name}", daemon=True)
        self.home, self.destination = home, destination
        self._turn = turn(home, destination.name)
        self._woken, self._stopped = threading.Event(), threading.Event()
        self._failures = 0
        self._heard = time.monotonic()  # When something last went out.
        self._singly_until = 0  # The end of a batch that was refused.
        self._unerased = False  # Whether the write-ahead log may hold a delivered raw payload.

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """Returns at once. A delivery under way gets a moment to finish, which spares a duplicate."""
        self._stopped.set()
        self._woken.set()
        breaker = threading.Timer(limits.REPORT_GRACE_S, self.destination.close)
        breaker.daemon = True
        breaker.start()

    def run(self) -> None:
        with shielded(self._log), closing(self.destination), closing(open_sqlite(self.home.store)) as db:
            self._open(db)
            while not self._stopped.is_set():
                self._woken.clear()
                pause: float | None = back_off(self._failures + 1)
                with shielded(lambda error: self._broke(db, error)):
                    pause = self._step(db)
                if self._unerased and (pause != 0 or self._stopped.is_set()):
                    self._unerased = not outbox.erase_deleted(db)
                if pause is not None:
                    self._stopped.wait(pause)
                elif not self._stopped.is_set():
                    self._woken.wait(limits.FIRST_RETRY_S if self._unerased else self.destination.heartbeat_s)

    def _open(self, db: Database) -> None:
        with shielded(lambda error: self._broke(db, error)):
            try:
                self.destination.open()
            except (RetryLater, UserError) as error:
                self._fail(db, str(error))
            else:
                at = outbox.cursor(db, self.destination.name)
                if at and at.failing and not outbox.waits(db, at):
                    outbox.mended(db, at.name)

    def _step(self, db: Database) -> float | None:
        """Tries one batch. Returns how long to pause, or None if nothing waits."""
        try:
            with self._turn.acquire(timeout=0):
                return self._deliver(db)
        except Timeout:
            return _GLANCE_S

    def _deliver(self, db: Database) -> float | None:
        destination = self.destination
        at = outbox.cursor(db, destination.name)
        if at is None:
            return None
        count = 1 if at.seq < self._singly_until else destination.batch_entries
        entries = outbox.ahead(db, at, count, destination.batch_bytes)
        beat = destination.heartbeat_s
        if not entries and (beat is None or time.monotonic() - self._heard < beat):
            return None
        if early := at.pause_left(clock.now()):
            return min(early / 1000, limits.TICK_S)  # `reporters retry` or an edit can end the wait.
        try:
            sent = destination.deliver(db, entries)
        except (RetryLater, UserError) as error:
            return self._fail(db, str(error), error.seconds if isinstance(error, RetryLater) else None)
        except Refused as error:
            if not entries:
                return self._fail(db, str(error))
            if len(entries) > 1:
                self._singly_until = entries[-1].seq
                return 0
            outbox.set_aside(db, at, entries[0], destination.kept(entries[0]), str(error), clock.now())
        else:
            if entries:
                outbox.delivered(db, at, entries, len(entries) if sent is None else sent, clock.now())
            elif at.failing:
                outbox.mended(db, at.name)
            if sent != 0 or not entries:
                self._heard = time.monotonic()
        self._failures = 0
        self._unerased |= any(entry.kind.endswith(outbox.RAW) for entry in entries)
        return 0

    def _fail(self, db: Database, error: str, seconds: float | None = None) -> float:
        self._failures += 1
        if not self._stopped.is_set():  # Being broken off is not the destination's fault.
            now = clock.now()
            asked = min(seconds, limits.MAX_RETRY_AFTER_S) if seconds and seconds > 0 else 0
            outbox.failed(db, self.destination.name, error, now, now + round(asked * 1000) if asked else 0)
        return back_off(self._failures)

    def _broke(self, db: Database, error: Exception) -> None:
        self._log(error)
        with shielded(self._log):  # The store itself may be what fails.
            self._fail(db, trace(error)[: limits.MAX_ERROR_CHARS])

    def _log(self, error: Exception) -> None:
        logger.error("Delivery to %s: %s", self.destination.name, trace(error))
