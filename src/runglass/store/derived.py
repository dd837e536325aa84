"""Writes what is derived from a session, from a run boundary on, and keeps the rollups in step."""

from functools import cache

import msgspec
from msgspec import Struct

from runglass import limits
from runglass.runs.model import Run
from runglass.store.database import Database, Row, marks
from runglass.store.rollups import FILES, RUNS, SPEND, TOOLS, WAITS, Table, roll, sweep
from runglass.store.runs import StoredRun, ended_runs, open_runs, runs_of
from runglass.store.sessions import Stored

__all__ = ["StoredRun", "ended_runs", "open_runs", "runs_of"]


class Thread(Struct, array_like=True, gc=False):
    """What a conversation's earlier requests mean for the cost of its next one."""

    at: int = 0
    model: str = ""
    context: int = 0
    cached: bool = False
    least: int = 0  # Its smallest context: what it would still be, had it not grown.


class Previous(Run, kw_only=True):
    """The run before a restart point, with what else deriving needs to know of the time before it."""

    thread: Thread
    subagent_types: dict[str, str]


class Derived(Struct):
    """Rows for each table: `at`, `n`, `branch`, `model`, the table's own columns and its measures.

    Rows of side calls have a negative `n`.
    """

    spend: list[Row] = []
    runs: list[Row] = []
    tools: list[Row] = []
    files: list[Row] = []
    waits: list[Row] = []
    subagent_types: dict[str, str] = {}
    since: int = 0  # But for those of `runs`, the rows before this time are left as they are.
    side_calls_stand: bool = False


_TABLES = (SPEND, RUNS, TOOLS, FILES, WAITS)


def restart_point(db: Database, stored: Stored, at: int) -> tuple[int, Run | None]:
    """The latest start of a run before which a fact at `at` changes nothing, and the run before it."""
    found = db.rows(
        "SELECT at, restart FROM runs WHERE session = ? AND at <= ? AND restart IS NOT NULL"
        " ORDER BY at DESC LIMIT 1",
        (stored.id, at - limits.WITNESS_SKEW_MS),
    )
    for cut, restart in found:
        for body, subagents in db.rows(
            "SELECT body, (SELECT subagents FROM summaries WHERE session = ?) FROM runs"
            " WHERE session = ? AND at < ? ORDER BY at DESC, n DESC LIMIT 1",
            (stored.id, stored.id, cut),
        ):
            run, thread, types = map(msgspec.msgpack.decode, (body, restart, subagents))
            return cut, msgspec.convert(run | {"thread": thread, "subagent_types": types}, Previous)
    return 0, None


def replace(db: Database, stored: Stored, cut: int, derived: Derived) -> None:
    """`derived` is made of exactly the facts from `cut` on."""
    project, since = stored.session.project or "", max(cut, derived.since)
    whose = (stored.id, stored.member, project, stored.session.agent)
    title = (stored.session.title or "").casefold()
    types = msgspec.msgpack.encode(derived.subagent_types, order="sorted")
    summed = (*whose, title, types, stored.id, cut, *(stored.id, since) * 4)
    with db.transaction(stored.member):
        known = db.rows("SELECT project FROM summaries WHERE session = ?", (stored.id,))
        if known and (since or derived.side_calls_stand) and known != [(project,)]:
            _rename(db, stored, project)
        if known and since:
            db.run(_summing(-1), summed)
        elif known:
            db.run("DELETE FROM summaries WHERE session = ?", (stored.id,))
        for table in _TABLES:
            where = "session = ? AND at >= ?" + " AND n >= 0" * (table is SPEND and derived.side_calls_stand)
            parameters, rows = (stored.id, cut if table is RUNS else since), getattr(derived, table.name)
            if known:
                roll(db, table, -1, where, parameters)
            deleted = known and db.run(f"DELETE FROM {table.name} WHERE {where}", parameters)
            if rows:
                db.run_many(_insert(table), [whose + row for row in rows])
                roll(db, table, 1, where, parameters)
            if deleted:
                sweep(db, table, stored.member)
        db.run(_summing(1), summed)


def remove(db: Database, stored: Stored) -> None:
    replace(db, stored, 0, Derived())


def _rename(db: Database, stored: Stored, project: str) -> None:
    """An earlier sighting, or the first that knows it, can name the project after rows were written."""
    for table in _TABLES:
        roll(db, table, -1, "session = ?", (stored.id,))
        db.run(f"UPDATE {table.name} SET project = ? WHERE session = ?", (project, stored.id))
        roll(db, table, 1, "session = ?", (stored.id,))
        sweep(db, table, stored.member)


@cache
def _insert(table: Table) -> str:
    columns = (
        "session",
        "member",
        "project",
        "agent",
        "at",
        "n",
        "branch",
        "model",
        *table.own,
        *table.measures,
    )
    return f"INSERT INTO {table.name} ({', '.join(columns)}) VALUES ({marks(columns)})"


@cache
def _summing(sign: int) -> str:
    """Adds a session's latest rows to its summary, or with a negative sign takes them out of it."""
    sums = ["runs", "active_ms", "waiting_ms", "tool_calls", "tool_failures", "uncounted"]
    sums += ["requests", "tokens", "cost", "unpriced", "partial", "bulk"]
    latest = ("project", "title", "subagents", "last_at")
    return f"""
INSERT INTO summaries (session, member, project, agent, title, subagents, at, last_at, {", ".join(sums)})
SELECT ?, ?, ?, ?, ?, ?, parts.* FROM (
    SELECT MIN(at) AS at, MAX(last_at), {", ".join(f"{sign} * SUM({name})" for name in sums)}
    FROM (
        SELECT at, last_at, runs, active_ms, waiting_ms, 0 AS tool_calls, 0 AS tool_failures, uncounted,
            0 AS requests, 0 AS tokens, 0 AS cost, 0 AS unpriced, 0 AS partial, 0 AS bulk
        FROM runs WHERE session = ? AND at >= ?
        UNION ALL
        SELECT at, last_at, 0, 0, 0, 0, 0, 0, requests,
            input + output + cache_read + cache_write_5m + cache_write_1h, cost, unpriced, partial, 0
        FROM spend WHERE session = ? AND at >= ?
        UNION ALL
        SELECT at, at, 0, 0, 0, calls, failures, 0, 0, 0, 0, 0, 0, duration_ms
        FROM tools WHERE session = ? AND at >= ?
        UNION ALL
        SELECT NULL, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, added + removed
        FROM files WHERE session = ? AND at >= ?
        UNION ALL
        SELECT NULL, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, waiting_ms
        FROM waits WHERE session = ? AND at >= ?
    ) AS each_row
) AS parts WHERE parts.at IS NOT NULL
ON CONFLICT (session) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in latest)},
    {", ".join(f"{name} = summaries.{name} + excluded.{name}" for name in sums)}
"""
