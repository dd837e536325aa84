"""How each destination is doing, for `reporters list`, `doctor` and the Health page."""

from collections.abc import Sequence
from contextlib import closing
from typing import Literal

from msgspec import Struct

from runglass import clock
from runglass.capture.policy import clean
from runglass.config import Config
from runglass.home import Home
from runglass.reporters.entries import Configured, configured
from runglass.reporters.protocol import Event, Refused, RetryLater
from runglass.reporters.roster import recognise
from runglass.reporters.samples import misspelt
from runglass.store import outbox, reporters
from runglass.store.database import Database

State = Literal["ok", "failing", "invalid", "disabled"]


class Status(Struct):
    name: str
    use: str | None  # None for a destination that is no reporter, such as a team's server.
    state: State
    waiting: int = 0
    lag_s: float | None = None  # The age of the oldest event that waits.
    delivered: int = 0
    delivered_at: str | None = None
    refused: int = 0
    raw_dropped: int = 0
    error: str | None = None  # The last one. It stays after a recovery.
    error_at: str | None = None

    @property
    def ok(self) -> bool:
        return self.state in ("ok", "disabled")


def _status(db: Database, name: str, use: str | None, at: outbox.Cursor | None) -> Status:
    if at is None:
        return Status(name, use, "ok")
    waiting, oldest = outbox.backlog(db, at)
    return Status(
        name,
        use,
        "failing" if at.failing else "ok",
        waiting,
        None if oldest is None else max(clock.now() - oldest, 0) / 1000,
        at.delivered,
        clock.iso(at.delivered_at) if at.delivered_at else None,
        at.refused,
        at.raw_dropped,
        at.error,
        clock.iso(at.error_at) if at.error_at else None,
    )


def _mistake(entry: Configured) -> str | None:
    return entry.problem or misspelt(entry)


def _try(home: Home, entry: Configured, event: Event | None) -> str | None:
    from runglass.reporters.process import ReporterProcess

    if (mistake := _mistake(entry)) or not entry.active:
        return mistake
    try:
        with closing(ReporterProcess(entry, home.config_file.parent)) as process:
            process.open() if event is None else process.report(event)
    except (RetryLater, Refused) as error:
        return str(error)
    return None


def try_out(home: Home, trials: Sequence[tuple[Configured, Event | None]]) -> list[str | None]:
    """Loads each reporter and gives it its event, if any, past the outbox. Returns each one's error."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(len(trials) or 1) as pool:
        return list(pool.map(lambda trial: _try(home, *trial), trials))


def statuses(db: Database, config: Config, home: Home | None = None) -> list[Status]:
    """The config's reporters, then the other destinations. With `home`, each is also loaded on trial."""
    entries, known, cursors = configured(config.reporters), reporters.known(db), outbox.cursors(db)
    rows = recognise(entries, known)
    problems = try_out(home, [(e, None) for e in entries]) if home else list(map(_mistake, entries))
    found = []
    for entry, problem in zip(entries, problems, strict=True):
        row, use = rows.get(entry.position), entry.options.get("use")
        at = cursors.get(row.destination) if row else None
        status = _status(db, entry.label, clean(use) if isinstance(use, str) else "", at)
        if not entry.common.enabled:
            status.state = "disabled"
        elif problem:
            status.state, status.error, status.error_at = "invalid", problem, None
        found.append(status)
    theirs = {row.destination for row in known}
    return found + [_status(db, name, None, at) for name, at in cursors.items() if name not in theirs]
