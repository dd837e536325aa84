"""On a member's machine: which sessions have been sent to a team server."""

from collections.abc import Iterable, Mapping

from runglass.store.database import Database


def note(db: Database, server: str, projects: Mapping[str, str]) -> None:
    """Before the sending, since a server may commit what it never gets to acknowledge."""
    db.run_many(
        "INSERT INTO shared (server, session_id, project) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        [(server, session_id, project) for session_id, project in projects.items()],
    )


def is_caught_up(db: Database, server: str, session_id: str) -> bool:
    sql = "SELECT caught_up FROM shared WHERE server = ? AND session_id = ?"
    return db.rows(sql, (server, session_id)) == [(1,)]


def catch_up(db: Database, server: str, session_ids: Iterable[str]) -> None:
    db.run_many(
        "UPDATE shared SET caught_up = 1 WHERE server = ? AND session_id = ? AND caught_up = 0",
        [(server, session_id) for session_id in session_ids],
    )


def projects(db: Database, server: str) -> dict[str, str]:
    """The hash of each sent session's project, by the agent's id of the session."""
    return dict(db.rows("SELECT session_id, project FROM shared WHERE server = ?", (server,)))


def places(db: Database, session: int, through: int) -> list[int]:
    """Where in the log a session's facts lie."""
    sql = "SELECT seq FROM log WHERE session = ? AND kind = 'facts' AND seq <= ? ORDER BY seq"
    return [seq for (seq,) in db.rows(sql, (session, through))]


def body(db: Database, seq: int) -> bytes | None:
    return next((body for (body,) in db.rows("SELECT body FROM log WHERE seq = ?", (seq,))), None)
