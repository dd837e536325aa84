"""The runs that the live views ask for beside the open ones."""

from runglass.store.database import Database
from runglass.store.runs import StoredRun, read_runs
from runglass.store.selection import Selection, storable


def latest_ended(db: Database, members: tuple[int, ...] | None, since: int, limit: int) -> list[StoredRun]:
    """The last runs to have ended at `since` or later, newest first."""
    where, parameters = Selection(members=members).where("r")
    if members is None:  # Naming every member lets the index of ends be used.
        where = "r.member IN (SELECT DISTINCT member FROM summaries WHERE last_at >= ?)"
        parameters = [since]
    rest = f"runs r WHERE ended_at >= ? AND {where} ORDER BY ended_at DESC, session DESC LIMIT ?"
    return read_runs(db, rest, (since, *parameters, limit))


def runs_named(db: Database, member: int, start: str) -> list[StoredRun]:
    """Up to two runs whose id starts so."""
    if not storable(start):
        return []
    return read_runs(
        db, "runs r WHERE member = ? AND SUBSTR(id, 1, ?) = ? LIMIT 2", (member, len(start), start)
    )
