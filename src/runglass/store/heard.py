"""When a member's machine last spoke of a session. On a person's own machine the table stays empty."""

from collections.abc import Iterable

from runglass import limits
from runglass.store.database import Database, marks


def note(db: Database, member: int, sessions: Iterable[tuple[str, str]], now: int) -> None:
    """`sessions` are pairs of agent and the agent's id. Only the member's own are touched."""
    db.run_many(
        "INSERT INTO heard SELECT id, ? FROM sessions WHERE member = ? AND agent = ? AND session_id = ?"
        " ON CONFLICT (session) DO UPDATE SET at = excluded.at",
        [(now, member, agent, session_id) for agent, session_id in sessions],
    )


def silent(db: Database, sessions: Iterable[int], now: int) -> set[int]:
    """Those of `sessions` whose machine has missed its heartbeats: their open runs are unknown."""
    ids = list(set(sessions))
    found: set[int] = set()
    for start in range(0, len(ids), 500):
        some = ids[start : start + 500]
        sql = f"SELECT session FROM heard WHERE at < ? AND session IN ({marks(some)})"
        found.update(id for (id,) in db.rows(sql, (now - limits.SILENT_AFTER_S * 1000, *some)))
    return found


def sweep(db: Database) -> None:
    db.run("DELETE FROM heard WHERE NOT EXISTS (SELECT 1 FROM sessions WHERE id = heard.session)")
