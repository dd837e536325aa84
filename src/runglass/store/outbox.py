"""Destinations' cursors over the log, and the entries that wait for them.

An entry whose kind is a destination's name, with or without `RAW`, is that destination's alone, and is
deleted as it is delivered. Entries of other kinds are shared, and go once every reader has passed them.
"""

from collections.abc import Sequence
from typing import NamedTuple

from runglass import limits
from runglass.store.database import Database, marks
from runglass.store.log import FACTS, head

RAW = ":raw"
ASIDE = ":aside"

# The index of waiting entries is partial, and is used only by a query that repeats its condition.
_WAITING = "kind <> 'facts'"


class Entry(NamedTuple):
    seq: int
    kind: str
    session: int | None
    at: int
    body: bytes


class Cursor(NamedTuple):
    name: str
    kinds: tuple[str, ...]
    seq: int
    delivered: int
    delivered_at: int | None
    refused: int
    raw_bytes: int
    raw_dropped: int
    failing: bool
    error: str | None
    error_at: int | None
    retry_at: int

    def pause_left(self, now: int) -> int:
        """Of the pause that a receiver asked for. A clock that is set back ends it, and never prolongs it."""
        return max(self.retry_at - now, 0) if now >= (self.error_at or 0) else 0


def cursors(db: Database, name: str | None = None) -> dict[str, Cursor]:
    where, parameters = ("", ()) if name is None else ("WHERE name = ?", (name,))
    rows = db.rows(f"SELECT {', '.join(Cursor._fields)} FROM outbox {where} ORDER BY name", parameters)
    return {row[0]: Cursor(*row)._replace(kinds=tuple(row[1].split()), failing=bool(row[8])) for row in rows}


def cursor(db: Database, name: str) -> Cursor | None:
    return cursors(db, name).get(name)


def begin(db: Database, name: str, kinds: Sequence[str], seq: int | None = None) -> None:
    """Puts a destination after `seq`. Without it, a new one starts from now and a known one stays."""
    db.run(
        "INSERT INTO outbox (name, kinds, seq) VALUES (?, ?, ?) ON CONFLICT (name) DO UPDATE SET"
        f" kinds = excluded.kinds, retry_at = 0{'' if seq is None else ', seq = excluded.seq'}",
        (name, " ".join(kinds), head(db) if seq is None else seq),
    )


def drop(db: Database, name: str) -> None:
    """Removes a destination, and all that waits for it alone."""
    with db.transaction():
        db.run(f"DELETE FROM log WHERE {_WAITING} AND kind IN (?, ?, ?)", (name, name + RAW, name + ASIDE))
        db.run("DELETE FROM outbox WHERE name = ?", (name,))


def _ahead(at: Cursor) -> list[tuple[str, tuple[object, ...]]]:
    """A condition for each kind: one at a time, each is a range of an index."""
    return [
        (f"kind = ? AND seq > ?{'' if k == FACTS else f' AND {_WAITING}'}", (k, at.seq)) for k in at.kinds
    ]


def ahead(db: Database, at: Cursor, count: int, size: int) -> list[Entry]:
    """The next `count` entries at most, and within `size` bytes unless the first alone is larger."""
    # The log is read in several statements. An entry that is appended meanwhile must not overtake one of
    # a kind that was read already, so all stop at the same place.
    last = head(db)
    found = sorted(
        row
        for where, values in _ahead(at)
        for row in db.rows(
            f"SELECT seq, LENGTH(body) FROM log WHERE {where} AND seq <= ? ORDER BY seq LIMIT ?",
            (*values, last, count),
        )
    )
    chosen: list[int] = []
    for seq, length in found[:count]:
        size -= length
        if chosen and size < 0:
            break
        chosen.append(seq)
    return _entries(db, f"seq IN ({marks(chosen)})", chosen) if chosen else []


def _entries(db: Database, where: str, values: Sequence[object]) -> list[Entry]:
    rows = db.rows(f"SELECT seq, kind, session, last_at, body FROM log WHERE {where} ORDER BY seq", values)
    return [Entry(seq, kind, session, at, bytes(body)) for seq, kind, session, at, body in rows]


def backlog(db: Database, at: Cursor) -> tuple[int, int | None]:
    """How many entries wait, and the time of the oldest."""
    rows = [db.rows(f"SELECT COUNT(*), MIN(last_at) FROM log WHERE {w}", v)[0] for w, v in _ahead(at)]
    return sum(count for count, _ in rows), min((at for count, at in rows if count), default=None)


def waits(db: Database, at: Cursor) -> bool:
    return any(db.rows(f"SELECT 1 FROM log WHERE {where} LIMIT 1", values) for where, values in _ahead(at))


def _advance(db: Database, at: Cursor, entries: Sequence[Entry]) -> None:
    # A cursor that was moved during the delivery, as a backfill moves it, stays where it was put.
    db.run("UPDATE outbox SET seq = ? WHERE name = ? AND seq = ?", (entries[-1].seq, at.name, at.seq))
    own = [entry for entry in entries if entry.kind in (at.name, at.name + RAW)]
    db.run_many("DELETE FROM log WHERE seq = ?", [(entry.seq,) for entry in own])
    if freed := sum(len(entry.body) for entry in own if entry.kind != at.name):
        db.run("UPDATE outbox SET raw_bytes = raw_bytes - ? WHERE name = ?", (freed, at.name))


def delivered(db: Database, at: Cursor, entries: Sequence[Entry], count: int, now: int) -> None:
    """Moves past `entries`, of which `count` made something to send."""
    with db.transaction():
        _advance(db, at, entries)
        if count:
            db.run(
                "UPDATE outbox SET delivered = delivered + ?, delivered_at = ?, failing = 0 WHERE name = ?",
                (count, now, at.name),
            )


def set_aside(db: Database, at: Cursor, entry: Entry, keep: bytes | None, error: str, now: int) -> None:
    """Moves past an entry that will never be taken, and keeps `keep` of it for another try."""
    with db.transaction():
        if keep is not None:
            # From the entry's own row, so that nothing is kept of one that was forgotten meanwhile.
            db.run(
                "INSERT INTO log (kind, session, last_at, body) SELECT ?, session, last_at, ? FROM log"
                " WHERE seq = ?",
                (at.name + ASIDE, keep, entry.seq),
            )
        _advance(db, at, [entry])
        db.run(
            "UPDATE outbox SET refused = refused + 1, failing = 0, error = ?, error_at = ? WHERE name = ?",
            (error, now, at.name),
        )


def bring_back(db: Database, name: str) -> int:
    """Queues a destination's refused entries again, behind those that wait."""
    where = f"{_WAITING} AND kind = ?"
    with db.transaction():
        count = db.run(
            "INSERT INTO log (kind, session, last_at, body)"
            f" SELECT ?, session, last_at, body FROM log WHERE {where} ORDER BY seq",
            (name, name + ASIDE),
        )
        db.run(f"DELETE FROM log WHERE {where}", (name + ASIDE,))
        db.run("UPDATE outbox SET refused = refused - ?, retry_at = 0 WHERE name = ?", (count, name))
    return count


def failed(db: Database, name: str, error: str, now: int, retry_at: int = 0) -> None:
    db.run(
        "UPDATE outbox SET failing = 1, error = ?, error_at = ?, retry_at = ? WHERE name = ?",
        (error, now, retry_at, name),
    )


def mended(db: Database, name: str) -> None:
    db.run("UPDATE outbox SET failing = 0 WHERE name = ?", (name,))


def reserve_raw(db: Database, name: str, size: int) -> bool:
    """Whether there is room for a raw payload. One for which there is none is counted."""
    if db.run(
        "UPDATE outbox SET raw_bytes = raw_bytes + ? WHERE name = ? AND raw_bytes <= ?",
        (size, name, limits.MAX_RAW_WAITING_BYTES - size),
    ):
        return True
    db.run("UPDATE outbox SET raw_dropped = raw_dropped + 1 WHERE name = ?", (name,))
    return False


def sweep(db: Database, shared: Sequence[str]) -> None:
    """Deletes the entries of the `shared` kinds that all readers have passed, and old refused ones."""
    with db.transaction():
        known = cursors(db).values()
        for kind in shared:
            passed = min((c.seq for c in known if kind in c.kinds), default=head(db))
            db.run(f"DELETE FROM log WHERE {_WAITING} AND kind = ? AND seq <= ?", (kind, passed))
        own = f"FROM log WHERE {_WAITING} AND kind = ?"
        for at in known:
            if at.refused > limits.MAX_SET_ASIDE:
                db.run(
                    f"DELETE {own} AND seq <= (SELECT seq {own} ORDER BY seq DESC LIMIT 1 OFFSET ?)",
                    (at.name + ASIDE, at.name + ASIDE, limits.MAX_SET_ASIDE),
                )
            if at.raw_bytes:  # `forget` deletes entries without a word to the cursor.
                db.run(
                    f"UPDATE outbox SET raw_bytes = (SELECT COALESCE(SUM(LENGTH(body)), 0) {own})"
                    " WHERE name = ?",
                    (at.name + RAW, at.name),
                )


def erase_deleted(db: Database) -> bool:
    """Empties SQLite's write-ahead log, which still holds deleted entries. False: a reader is in the way."""
    # Writers queue behind a checkpoint that waits, so this one gives up early.
    db.rows("PRAGMA busy_timeout = 50")
    try:
        return not db.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
    finally:
        db.rows(f"PRAGMA busy_timeout = {limits.STORE_BUSY_S * 1000}")
