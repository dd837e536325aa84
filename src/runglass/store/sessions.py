"""The `sessions` table: one row for each session, which every other table refers to."""

from typing import Literal, NamedTuple

import msgspec

from runglass.facts.model import Session
from runglass.store.database import Database, Row

_decode = msgspec.msgpack.Decoder(Session).decode
_SELECT = "SELECT id, member, body, total_at FROM sessions"


class Stored(NamedTuple):
    id: int
    member: int
    session: Session
    total_at: int | None = None


def _stored(rows: list[Row]) -> list[Stored]:
    return [Stored(id, member, _decode(body), total_at) for id, member, body, total_at in rows]


def get(db: Database, id: int) -> Stored | None:
    return next(iter(_stored(db.rows(f"{_SELECT} WHERE id = ?", (id,)))), None)


def find(db: Database, member: int, agent: str, session_id: str) -> Stored | None:
    rows = db.rows(
        f"{_SELECT} WHERE member = ? AND session_id = ? AND agent = ?", (member, session_id, agent)
    )
    return next(iter(_stored(rows)), None)


def forks(db: Database, parent: Stored) -> list[Stored]:
    return _stored(db.rows(f"{_SELECT} WHERE member = ? AND parent = ?", (parent.member, parent.session.id)))


def ids(db: Database, member: int | None = None) -> list[int]:
    where, parameters = ("", ()) if member is None else ("WHERE member = ?", (member,))
    return [id for (id,) in db.rows(f"SELECT id FROM sessions {where} ORDER BY id", parameters)]


def named(db: Database, member: int, column: Literal["session_id", "project"], name: str) -> list[Stored]:
    return _stored(db.rows(f"{_SELECT} WHERE member = ? AND {column} = ?", (member, name)))


def save(db: Database, member: int, session: Session, total_at: int | None) -> Stored:
    [(id,)] = db.rows(
        "INSERT INTO sessions (member, agent, session_id, project, parent, title, first_at, total_at, body)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (member, session_id, agent) DO UPDATE SET"
        " project = excluded.project, parent = excluded.parent, title = excluded.title,"
        " first_at = excluded.first_at, total_at = excluded.total_at, body = excluded.body RETURNING id",
        (
            *(member, session.agent, session.id, session.project, session.parent, session.title),
            *(session.at, total_at, msgspec.msgpack.encode(session)),
        ),
    )
    return Stored(id, member, session, total_at)


def delete(db: Database, id: int) -> None:
    db.run("DELETE FROM sessions WHERE id = ?", (id,))
