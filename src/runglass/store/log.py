"""The log: every change to a session's facts, in order. The outbox reads it with a cursor."""

import msgspec
import zstandard

from runglass.facts.merge import every, joined, merge
from runglass.facts.model import Facts
from runglass.store.database import Database
from runglass.store.sessions import Stored

FACTS = "facts"
FORGET = "forget"

_decode = msgspec.msgpack.Decoder(Facts).decode
# Smaller entries, such as one hook's, gain nothing from compression and are read most often.
_COMPRESS_FROM = 1024


def pack(facts: Facts) -> bytes:
    body = msgspec.msgpack.encode(facts)
    return zstandard.compress(body, 1) if len(body) >= _COMPRESS_FROM else body


def unpack(body: bytes) -> Facts:
    return _decode(zstandard.decompress(body) if body[:4] == zstandard.FRAME_HEADER else body)


def append(db: Database, kind: str, session: int | None, last_at: int, body: bytes) -> None:
    db.run(
        "INSERT INTO log (kind, session, last_at, body) VALUES (?, ?, ?, ?)", (kind, session, last_at, body)
    )


def head(db: Database) -> int:
    """The latest entry's place in the log."""
    return int(db.rows("SELECT MAX(seq) FROM log")[0][0] or 0)


def entries(db: Database, session: int, since: int = 0) -> list[tuple[int, Facts]]:
    """A session's entries that reach `since` or beyond, each with its place in the log."""
    rows = db.rows(
        "SELECT seq, body FROM log WHERE session = ? AND kind = 'facts' AND last_at >= ?", (session, since)
    )
    return [(seq, unpack(body)) for seq, body in rows]


def sightings(db: Database, stored: Stored, since: int = 0) -> Facts:
    """All of a session's facts from `since` on, and perhaps some before, merged by key."""
    facts = merge([Facts(stored.session), *(facts for _, facts in entries(db, stored.id, since))])
    facts.session = stored.session
    return facts


def facts_of(db: Database, stored: Stored, since: int = 0) -> Facts:
    """As `sightings`, with each request counted once. This is what readers want."""
    return joined(sightings(db, stored, since))


def rewrite(db: Database, seq: int, facts: Facts) -> None:
    if next(every(facts), None) is None:
        delete(db, [seq])
    else:
        db.run("UPDATE log SET body = ? WHERE seq = ?", (pack(facts), seq))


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
