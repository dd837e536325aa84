"""What reporters have been told, and which facts the telling has not yet looked at."""

from enum import IntEnum
from typing import TypeVar

import msgspec

from runglass.facts.model import Facts
from runglass.store import log
from runglass.store.database import Database

T = TypeVar("T")


class Pending(IntEnum):
    NO = 0
    OPEN = 1  # A run that is still going.
    SETTLING = 2  # An end that is announced in a moment.


def get(db: Database, key: str, kind: type[T]) -> T | None:
    rows = db.rows("SELECT body FROM announced WHERE key = ?", (key,))
    return msgspec.msgpack.decode(rows[0][0], type=kind) if rows else None


def put(
    db: Database, key: str, told: object, now: int, session: int | None = None, pending: Pending = Pending.NO
) -> None:
    db.run(
        "INSERT INTO announced VALUES (?, ?, ?, ?, ?) ON CONFLICT (key) DO UPDATE SET"
        " session = excluded.session, pending = excluded.pending, at = excluded.at, body = excluded.body",
        (key, session, int(pending), now, msgspec.msgpack.encode(told)),
    )


def delete(db: Database, key: str) -> None:
    db.run("DELETE FROM announced WHERE key = ?", (key,))


def delete_session(db: Database, session: int) -> None:
    db.run("DELETE FROM announced WHERE session = ?", (session,))


def pending(db: Database) -> list[tuple[str, int, Pending]]:
    """Each key that has more to come, with its session."""
    rows = db.rows("SELECT key, session, pending FROM announced WHERE pending > 0")
    return [(key, session, Pending(state)) for key, session, state in rows]


def prune(db: Database, before: int) -> None:
    db.run("DELETE FROM announced WHERE pending = 0 AND at < ?", (before,))


def facts_head(db: Database, after: int) -> int:
    """The place in the log of the latest facts, or `after` if there are none beyond it."""
    return int(db.rows("SELECT MAX(seq) FROM log WHERE seq > ? AND kind = 'facts'", (after,))[0][0] or after)


def facts_between(db: Database, after: int, until: int, since: int) -> list[tuple[int, Facts]]:
    """The log's entries between two places that reach the time `since`, each with its session."""
    rows = db.rows(
        "SELECT session, body FROM log WHERE seq > ? AND seq <= ? AND kind = 'facts' AND last_at >= ?",
        (after, until, since),
    )
    return [(session, log.unpack(body)) for session, body in rows]
