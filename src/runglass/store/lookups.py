"""What reports need to know before or after they sum: names, times and which days have anything."""

from collections.abc import Collection, Sequence

from runglass.clock import DAY_MS
from runglass.store.database import Database, Row
from runglass.store.rollups import RUNS, SPEND
from runglass.store.selection import Selection, storable

HOUR_MS = 3_600_000


def names(db: Database, column: str, members: tuple[int, ...] | None) -> list[str]:
    """Every known project, branch, agent or model."""
    return all_names(db, (column,), members)[0]


def all_names(db: Database, columns: Sequence[str], members: tuple[int, ...] | None) -> list[list[str]]:
    """As `names` for several columns, in one pass. A run with requests is among the rows of spend."""
    where, parameters = Selection(members=members).where("t")
    rows: list[Row] = []
    for table, only in ((SPEND, ""), (RUNS, "AND requests = 0")):
        source = f"{table.name}_rollup t WHERE span = {table.spans[0]} {only} AND {where}"
        rows += db.rows(f"SELECT DISTINCT {', '.join(columns)} FROM {source}", parameters)
    return [sorted({row[n] for row in rows} - {""}) for n in range(len(columns))]


def latest_branches(db: Database, members: tuple[int, ...] | None, rows: int) -> list[str]:
    """Those in the latest `rows` rows of the rollups: a team has tens of thousands of branches a year."""
    where, parameters = Selection(members=members).where("t")
    found: set[str] = set()
    for table, only in ((SPEND, ""), (RUNS, "AND requests = 0")):
        source = f"{table.name}_rollup t WHERE span = {table.spans[0]} {only} AND {where}"
        latest = f"SELECT branch FROM {source} ORDER BY at DESC LIMIT {int(rows)}"
        found.update(name for (name,) in db.rows(f"SELECT DISTINCT branch FROM ({latest}) AS b", parameters))
    return sorted(found - {""})


def extent(db: Database, members: tuple[int, ...] | None) -> tuple[int, int] | None:
    """The times of the first and the last thing that happened."""
    where, parameters = Selection(members=members).where("t")
    [(first, last)] = db.rows(f"SELECT MIN(at), MAX(last_at) FROM summaries t WHERE {where}", parameters)
    return None if first is None else (first, last)


def last_at(db: Database, members: tuple[int, ...] | None) -> int | None:
    """The end of `extent`, which an index gives at once."""
    where, parameters = Selection(members=members).where("t")
    [(last,)] = db.rows(f"SELECT MAX(last_at) FROM summaries t WHERE {where}", parameters)
    return None if last is None else int(last)


def busy_days(db: Database, selection: Selection) -> list[int]:
    """The starts of the days of UTC that can hold selected requests."""
    since, until = selection.period
    where, parameters = selection.where("t", without=("session",))
    sql = (
        f"SELECT DISTINCT at FROM spend_rollup t WHERE span = 1 AND at > ? AND at < ? AND {where} ORDER BY at"
    )
    return [at for (at,) in db.rows(sql, (since - DAY_MS, until, *parameters))]


def busy_hours(db: Database, selection: Selection) -> list[tuple[int, int]]:
    """The times of the first and the last selected request in each hour of UTC that has one."""
    where, parameters = selection.where("t")
    return db.rows(
        f"SELECT MIN(at), MAX(last_at) FROM spend t WHERE at >= ? AND at < ? AND {where}"
        f" GROUP BY at / {HOUR_MS} ORDER BY 1",
        (*selection.period, *parameters),
    )


def session_names(db: Database, sessions: Collection[int]) -> dict[int, tuple[str, str | None, str | None]]:
    """The agent's id, the project and the title of each of some sessions."""
    listed = ", ".join(str(int(session)) for session in sessions) or "NULL"
    rows = db.rows(f"SELECT id, session_id, project, title FROM sessions WHERE id IN ({listed})")
    return {id: (session_id, project, title) for id, session_id, project, title in rows}


def sessions_named(db: Database, start: str, members: tuple[int, ...] | None) -> list[tuple[int, str]]:
    """The sessions whose id begins so, with their ids in full."""
    if not storable(start):
        return []
    where, parameters = Selection(members=members).where("t")
    sql = f"SELECT id, session_id FROM sessions t WHERE LOWER(SUBSTR(session_id, 1, {len(start)})) = LOWER(?)"
    return db.rows(f"{sql} AND {where} ORDER BY id", (start, *parameters))


def projects(db: Database) -> list[str]:
    """Of every session, also one that has neither a run nor a request."""
    return sorted(name for (name,) in db.rows("SELECT DISTINCT project FROM sessions WHERE project <> ''"))


def servers_with(db: Database, session_ids: Collection[str]) -> list[str]:
    """The team servers that one of these sessions was sent to."""
    return sorted(
        {server for server, id in db.rows("SELECT server, session_id FROM shared") if id in session_ids}
    )


def side_calls(db: Database, session: int) -> list[Row]:
    """The time, branch, model, five buckets and cost of each; the cost is None without a price."""
    return db.rows(
        "SELECT at, branch, model, input, output, cache_read, cache_write_5m, cache_write_1h,"
        " CASE WHEN unpriced = 0 THEN cost END FROM spend WHERE session = ? AND n < 0 ORDER BY n DESC",
        (session,),
    )
