"""The log: every change to a session's facts, in order. The outbox reads it with a cursor."""

import os
from collections.abc import Callable
from typing import NamedTuple

import msgspec
import zstandard
from msgspec.structs import replace

from runglass.facts.merge import every, joined, merge
from runglass.facts.model import Facts, Session
from runglass.store.database import Database
from runglass.store.sessions import Stored

FACTS = "facts"
FORGET = "forget"

_decode = msgspec.msgpack.Decoder(Facts).decode
# Smaller entries, such as one hook's, gain nothing from compression and are read most often.
_COMPRESS_FROM = 1024


class Place(NamedTuple):
    """An entry. SQLite gives a `seq` out again after a rollback, and forgetting rewrites entries."""

    seq: int
    stamp: int


def entry_of(facts: Facts) -> bytes:
    """The `sessions` table has the rest of what is known of the session."""
    session = facts.session
    return pack(replace(facts, session=Session(session.agent, session.id, session.at)))


def pack(facts: Facts) -> bytes:
    body = msgspec.msgpack.encode(facts)
    return zstandard.compress(body, 1) if len(body) >= _COMPRESS_FROM else body


def unpack(body: bytes) -> Facts:
    return _decode(zstandard.decompress(body) if body[:4] == zstandard.FRAME_HEADER else body)


def append(db: Database, kind: str, session: int | None, last_at: int, body: bytes) -> Place:
    sql = "INSERT INTO log (kind, session, last_at, body, stamp) VALUES (?, ?, ?, ?, ?) RETURNING seq, stamp"
    return Place(*db.rows(sql, (kind, session, last_at, body, _stamp()))[0])


def _stamp() -> int:
    return int.from_bytes(os.urandom(4))


def head(db: Database) -> int:
    """The latest entry's place in the log."""
    return int(db.rows("SELECT MAX(seq) FROM log")[0][0] or 0)


def entries(db: Database, session: int, since: int = 0) -> list[tuple[int, Facts]]:
    """A session's entries that reach `since` or beyond, each with its place in the log."""
    rows = db.rows(
        "SELECT seq, body FROM log WHERE session = ? AND kind = 'facts' AND last_at >= ?", (session, since)
    )
    return [(seq, unpack(body)) for seq, body in rows]


def end_of(db: Database, session: int) -> Place:
    sql = "SELECT seq, stamp FROM log WHERE session = ? AND kind = 'facts' ORDER BY seq DESC LIMIT 1"
    return next((Place(*row) for row in db.rows(sql, (session,))), Place(0, 0))


def after(db: Database, session: int, place: Place) -> list[tuple[Place, Facts]] | None:
    """A session's later entries. None if those up to that place are not what they were."""
    sql = "SELECT seq, stamp, body FROM log WHERE session = ? AND kind = 'facts' AND seq >= ? ORDER BY seq"
    rows = db.rows(sql, (session, place.seq))
    if not rows or rows[0][:2] != place:
        return None
    return [(Place(seq, stamp), unpack(body)) for seq, stamp, body in rows[1:]]


def sightings(db: Database, stored: Stored, since: int = 0) -> Facts:
    """All of a session's facts from `since` on, and perhaps some before, merged by key."""
    found = [facts for _, facts in entries(db, stored.id, since)]
    for facts in found:
        facts.session = stored.session
    return merge([Facts(stored.session), *found])


def facts_of(db: Database, stored: Stored, since: int = 0) -> Facts:
    """As `sightings`, with each request counted once. This is what readers want."""
    return joined(sightings(db, stored, since))


def rewrite(db: Database, session: int, change: Callable[[Facts], Facts]) -> None:
    """Changes each of a session's entries. One that is left without facts goes."""
    changed = [(seq, new) for seq, old in entries(db, session) if (new := change(old)) != old]
    for seq, facts in changed:
        if next(every(facts), None) is None:
            delete(db, [seq])
        else:
            db.run("UPDATE log SET body = ? WHERE seq = ?", (pack(facts), seq))
    if changed:
        db.run("UPDATE log SET stamp = ? WHERE session = ? AND kind = 'facts'", (_stamp(), session))


def delete_general(db: Database, since: int, until: int) -> None:
    """What waits to be delivered from a period and is about no session."""
    db.run(
        "DELETE FROM log WHERE session IS NULL AND kind NOT IN ('facts', 'forget')"
        " AND last_at >= ? AND last_at < ?",
        (since, until),
    )


def delete(db: Database, places: list[int]) -> None:
    db.run_many("DELETE FROM log WHERE seq = ?", [(seq,) for seq in places])


def delete_session(db: Database, session: int) -> None:
    db.run("DELETE FROM log WHERE session = ?", (session,))
