"""On a member's machine: which sessions have been sent to a team server."""

from collections.abc import Iterable
from typing import NamedTuple

from runglass.store.database import Database
from runglass.store.keys import key_of


class Sent(NamedTuple):
    session_id: str
    project: str  # As this machine knows it.
    first_at: int
    last_at: int


def note(db: Database, server: str, sent: Iterable[Sent]) -> None:
    """Before the sending, since a server may commit what it never gets to acknowledge."""
    db.run_many(
        "INSERT INTO shared (server, session_id, project, first_at, last_at) VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT (server, session_id) DO UPDATE SET project = excluded.project,"
        " first_at = CASE WHEN excluded.first_at < shared.first_at THEN excluded.first_at"
        " ELSE shared.first_at END,"
        " last_at = CASE WHEN excluded.last_at > shared.last_at THEN excluded.last_at"
        " ELSE shared.last_at END",
        [(server, id, key_of(project), first_at, last_at) for id, project, first_at, last_at in sent],
    )


def drop(db: Database, server: str, session_ids: Iterable[str], since: int, until: int) -> None:
    """Once the server has forgotten a period: the ids of those sessions of which it then has nothing."""
    db.run_many(
        "DELETE FROM shared WHERE server = ? AND session_id = ? AND first_at >= ? AND last_at < ?",
        [(server, session_id, since, until) for session_id in session_ids],
    )


def is_caught_up(db: Database, server: str, session_id: str) -> bool:
    sql = "SELECT caught_up FROM shared WHERE server = ? AND session_id = ?"
    return db.rows(sql, (server, session_id)) == [(1,)]


def catch_up(db: Database, server: str, session_ids: Iterable[str]) -> None:
    db.run_many(
        "UPDATE shared SET caught_up = 1 WHERE server = ? AND session_id = ? AND caught_up = 0",
        [(server, session_id) for session_id in session_ids],
    )


def session_ids(db: Database, server: str) -> set[str]:
    return {id for (id,) in db.rows("SELECT session_id FROM shared WHERE server = ?", (server,))}


def of_projects(db: Database, projects: Iterable[str]) -> set[str]:
    """The sent sessions of these projects, also those that retention has since deleted here."""
    sql = "SELECT session_id FROM shared WHERE project = ?"
    return {id for project in projects for (id,) in db.rows(sql, (key_of(project),))}


def places(db: Database, session: int, through: int) -> list[int]:
    """Where in the log a session's facts lie."""
    sql = "SELECT seq FROM log WHERE session = ? AND kind = 'facts' AND seq <= ? ORDER BY seq"
    return [seq for (seq,) in db.rows(sql, (session, through))]


def body(db: Database, seq: int) -> bytes | None:
    return next((body for (body,) in db.rows("SELECT body FROM log WHERE seq = ?", (seq,))), None)
