"""What the forecast has learnt of each member, and the runs that it learns from."""

from typing import Literal, NamedTuple

from runglass.store.database import Database
from runglass.store.selection import Selection

Kind = Literal["learnt", "evaluation"]


class Ended(NamedTuple):
    id: str
    session: int  # Its `sessions.id`.
    started_at: int
    ended_at: int


def stamp(db: Database, member: int, kind: Kind) -> str | None:
    rows = db.rows("SELECT stamp FROM forecasts WHERE member = ? AND kind = ?", (member, kind))
    return str(rows[0][0]) if rows else None


def load(db: Database, member: int, kind: Kind) -> tuple[str, bytes] | None:
    rows = db.rows("SELECT stamp, body FROM forecasts WHERE member = ? AND kind = ?", (member, kind))
    return (rows[0][0], bytes(rows[0][1])) if rows else None


def save(db: Database, member: int, kind: Kind, stamp: str, body: bytes) -> None:
    db.run(
        "INSERT INTO forecasts VALUES (?, ?, ?, ?)"
        " ON CONFLICT (member, kind) DO UPDATE SET stamp = excluded.stamp, body = excluded.body",
        (member, kind, stamp, body),
    )


def clear(db: Database, member: int) -> None:
    """For `forget`: what was learnt names projects and sessions. It is learnt again from what is left."""
    db.run("DELETE FROM forecasts WHERE member = ?", (member,))


def ended_count(db: Database, member: int) -> int:
    return int(db.rows("SELECT COUNT(*) FROM runs WHERE member = ? AND ended_at >= 0", (member,))[0][0])


def ended_stamp(db: Database, member: int, most: int) -> str:
    """Changes when the runs that ended last do. It is read from an index alone."""
    [(count, total)] = db.rows(
        "SELECT COUNT(*), SUM(ended_at) FROM (SELECT ended_at FROM runs WHERE member = ? AND ended_at >= 0"
        " ORDER BY ended_at DESC LIMIT ?) AS latest",
        (member, most),
    )
    return f"{count} {int(total or 0)}"


def ended_last(db: Database, selection: Selection, most: int) -> list[Ended]:
    """In the order in which they ended."""
    where, parameters = selection.where("r")
    rows = db.rows(
        "SELECT id, session, at, ended_at FROM runs r WHERE ended_at >= 0 AND at + 0 >= ? AND at + 0 < ?"
        f" AND {where} ORDER BY ended_at DESC, id DESC LIMIT ?",
        (*selection.period, *parameters, most),
    )
    return [Ended(*row) for row in reversed(rows)]
