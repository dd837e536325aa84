"""Sets a damaged store aside, and takes a backup or what is left of a damaged store back in."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec
import zstandard

from runglass import clock
from runglass.collector import control
from runglass.collector.lock import intake_lock
from runglass.errors import UserError
from runglass.home import Home
from runglass.ledger.forget import enforce
from runglass.ledger.record import record
from runglass.pricing.table import Prices
from runglass.store import files, log, refusals, sessions
from runglass.store.database import LOCAL
from runglass.store.schema import missing
from runglass.store.sqlite import SQLite


def damaged_stores(home: Home) -> list[Path]:
    return sorted(home.data.glob("damaged-*.db"))


def explain(home: Home, error: sqlite3.DatabaseError) -> str:
    """What to tell the user. The caller has closed the store, which is set aside if it is damaged."""
    # The error can be another database's, such as a team's.
    if files.is_damage(error) and home.store.exists() and files.is_damaged(home.store):
        control.stop(home)
        if told := _set_aside(home):
            return told
    return f"The store cannot be used: {error}. It is left as it is."


def _set_aside(home: Home) -> str | None:
    with intake_lock(home):
        if not home.store.exists() or not files.is_damaged(home.store):  # Another command came first.
            return None
        aside = home.data / f"damaged-{time.strftime('%Y%m%d-%H%M%S')}-{len(damaged_stores(home)) + 1}.db"
        # The store goes last: its write-ahead log must not meet a new one.
        for ending in ("-wal", "-shm", ""):
            if (part := Path(f"{home.store}{ending}")).exists():
                part.rename(f"{aside}{ending}")
    return (
        f"The store was damaged, and is set aside as {aside}. The next command starts a new one from the"
        " agents' transcripts; what you had forgotten stays forgotten. `runglass backup --restore FILE` takes"
        " in a backup, or what can be read of the damaged store."
    )


class Restored(NamedTuple):
    sessions: int
    changed: set[int]
    unreadable: int


@contextmanager
def _skipping_damage(skipped: list[Exception]) -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, msgspec.DecodeError, zstandard.ZstdError, UnicodeDecodeError) as error:
        skipped.append(error)


def restore(home: Home, db: SQLite, path: Path, prices: Prices) -> Restored:
    """Adds another store's facts to this one. What either of them refuses stays out."""
    skipped: list[Exception] = []
    changed: set[int] = set()
    with closing(SQLite(path, read_only=True)) as source, intake_lock(home):
        try:
            missing(source)  # Refuses a newer format. What is read here is the same in all older ones.
            ids = sessions.ids(source, LOCAL)
        except sqlite3.DatabaseError as error:
            raise UserError(
                f"{path} is no backup of runglass, or is too damaged to read: {error}."
            ) from error
        theirs = refusals.Copy([], [])
        with _skipping_damage(skipped):
            theirs = refusals.copy_of(source)
        with db.transaction():
            refusals.take_over(db, theirs, min(path.stat().st_mtime_ns // 1_000_000, clock.now()))
            enforce(db, LOCAL, prices)
            refusals.save_beside(db, home.store)
        skipped.clear()
        for id in ids:
            facts = None
            with _skipping_damage(skipped):
                stored = sessions.get(source, id)
                facts = stored and log.sightings(source, stored)
            if facts:
                changed |= record(db, LOCAL, facts, prices)
    return Restored(len(ids) - len(skipped), changed, len(skipped))
