"""What `forget` must find, and what is left of forgotten facts outside their session's own rows."""

from collections.abc import Collection

from runglass.store.database import Database


def rewind_bookmarks(db: Database) -> None:
    """A bookmark holds ids of its transcript's last turn, and does not say whose transcript that is.

    Each keeps its stamp, so only a file that changes is read again.
    """
    db.run("UPDATE transcripts SET position = 0, fingerprint = 0, state = ? WHERE fingerprint <> 0", (b"",))


def delete_readings(db: Database, member: int, since: int, until: int) -> None:
    db.run("DELETE FROM plan_limits WHERE member = ? AND at >= ? AND at < ?", (member, since, until))


def delete_announced(db: Database, runs: set[str]) -> None:
    """What reporters were told of a run and of its budget is noted under the run's id."""
    keys = db.rows("SELECT key FROM announced WHERE key >= 'budget:run:' AND key < 'budget:run;'")
    gone = [(key,) for (key,) in keys if key.removeprefix("budget:run:").rpartition(":")[0] in runs]
    db.run_many("DELETE FROM announced WHERE key = ?", gone + [(f"run:{id}",) for id in runs])


def run_ids(db: Database, session: int) -> set[str]:
    return {id for (id,) in db.rows("SELECT id FROM runs WHERE session = ?", (session,))}


def deliveries(db: Database, session: int) -> list[tuple[int, int, bytes]]:
    """The place, time and body of each event about a session that waits for a reporter."""
    sql = "SELECT seq, last_at, body FROM log WHERE session = ? AND kind NOT IN ('facts', 'forget')"
    return [(seq, at, bytes(body)) for seq, at, body in db.rows(sql, (session,))]


def rewrite_delivery(db: Database, seq: int, body: bytes) -> None:
    db.run("UPDATE log SET body = ? WHERE seq = ?", (body, seq))


def heirs(db: Database, member: int, ids: Collection[str], titles: Collection[str | None]) -> list[int]:
    """The forks of some sessions, and the sessions with one of their titles."""
    sql = "SELECT id, parent, title FROM sessions WHERE member = ? AND (title IS NOT NULL OR parent <> '')"
    return [
        id for id, parent, title in db.rows(sql, (member,)) if parent in ids or (title and title in titles)
    ]


def sessions_before(db: Database, member: int, at: int) -> list[int]:
    """Times can go backwards in a transcript, so a session can hold facts from before its first line."""
    sql = (
        "SELECT id FROM sessions WHERE member = ? AND first_at < ?"
        " UNION SELECT session FROM summaries WHERE member = ? AND at < ?"
    )
    return [id for (id,) in db.rows(sql, (member, at, member, at))]


def dated_after(db: Database, member: int, at: int) -> dict[int, int]:
    """The sessions with facts from `at` on, each with the time of its last."""
    sql = (
        "SELECT session, MAX(last_at) FROM log JOIN sessions ON sessions.id = log.session"
        " WHERE member = ? AND kind = 'facts' AND last_at >= ? GROUP BY session"
    )
    return dict(db.rows(sql, (member, at)))
