"""Reads stored runs. They are as the facts left them: `runs.present` applies the clock."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from runglass import limits
from runglass.runs.model import Run
from runglass.store.database import Database
from runglass.store.selection import Selection
from runglass.store.sessions import Stored

_decode = msgspec.msgpack.Decoder(Run).decode
_COLUMNS = "r.body, r.session, r.member, r.project, r.requests, r.tokens, r.cost, r.unpriced, r.partial"


class StoredRun(NamedTuple):
    run: Run
    session: int  # Its `sessions.id`.
    member: int
    project: str | None
    requests: int
    tokens: int
    cost: int | None  # In `money.UNIT`, its subagents' included. None if no request of it has a price.
    unpriced: bool  # Some of its requests have no price.
    lower_bound: bool  # Some of its requests have no price, or no final token count.


def read_runs(db: Database, rest: str, parameters: Sequence[Any]) -> list[StoredRun]:
    return [
        StoredRun(
            *(_decode(body), session, member, project or None, requests, tokens),
            *(cost if requests > unpriced else None, unpriced > 0, unpriced + partial > 0),
        )
        for body, session, member, project, requests, tokens, cost, unpriced, partial in db.rows(
            f"SELECT {_COLUMNS} FROM {rest}", parameters
        )
    ]


def open_runs(db: Database, member: int | None = None, since: int = 0) -> list[StoredRun]:
    """Runs that no fact has ended and whose last fact is at `since` or later, oldest first."""
    where, parameters = Selection(members=None if member is None else (member,)).where("r")
    found = read_runs(db, f"runs r WHERE ended_at IS NULL AND last_at >= ? AND {where}", (since, *parameters))
    return sorted(found, key=lambda stored: (stored.run.started_at, stored.session))


def runs_of(db: Database, stored: Stored, since: int = 0) -> list[StoredRun]:
    """A session's runs that are open or have a fact at `since` or later, oldest first."""
    return read_runs(
        db,
        "runs r WHERE session = ? AND (last_at >= ? OR ended_at >= ? OR ended_at IS NULL) ORDER BY at, n",
        (stored.id, since, since),
    )


def ended_runs(db: Database, member: int, since: int) -> list[StoredRun]:
    """Runs that ended at `since` or later, in the order in which they ended."""
    return read_runs(
        db, "runs r WHERE member = ? AND ended_at >= ? ORDER BY ended_at, session, at", (member, since)
    )


def last_runs(db: Database, sessions: Sequence[int]) -> dict[int, StoredRun]:
    """The latest run of each of some sessions."""
    if not sessions:
        return {}
    found = read_runs(
        db,
        "summaries s CROSS JOIN runs r WHERE r.session = s.session"
        " AND r.at = (SELECT MAX(at) FROM runs WHERE session = s.session)"
        f" AND s.session IN ({', '.join(str(int(session)) for session in sessions)}) ORDER BY r.n",
        (),
    )
    return {stored.session: stored for stored in found}


def _where(selection: Selection, table: str) -> tuple[str, list[Any]]:
    where, parameters = selection.where(table)
    return f"{table}.at >= ? AND {table}.at < ? AND {where}", [*selection.period, *parameters]


def chosen_runs(
    db: Database, selection: Selection, first: Literal["latest", "dearest"], limit: int | None
) -> list[StoredRun]:
    """Runs that started in the period. The model and the branch are the run's own."""
    order = "cost DESC, at DESC" if first == "dearest" else "at DESC"
    where, parameters = _where(selection, "r")
    if limit is None:
        return read_runs(db, f"runs r WHERE {where} ORDER BY {order}, session DESC, n DESC", parameters)
    if first == "dearest":
        # The dearest of a sample set a floor, below which the rest need not be sorted.
        sample = f"SELECT * FROM runs WHERE at >= ? AND at < ? LIMIT {limits.COST_SAMPLE_RUNS}"
        sql = f"SELECT cost FROM ({sample}) AS r WHERE {where} ORDER BY cost DESC LIMIT 1 OFFSET ?"
        for (floor,) in db.rows(sql, (*selection.period, *parameters, limit)):
            where += f" AND cost >= {floor}"
    # The index alone finds the times of the best, and only their rows are read.
    best = db.rows(f"SELECT at FROM runs r WHERE {where} ORDER BY {order} LIMIT ?", (*parameters, limit))
    times = ", ".join(str(at) for (at,) in best) or "NULL"
    where, parameters = selection.where("r")
    return read_runs(
        db,
        f"runs r WHERE at IN ({times}) AND {where} ORDER BY {order}, session DESC, n DESC LIMIT ?",
        (*parameters, limit),
    )


def every_chosen_run(db: Database, selection: Selection) -> Iterator[list[StoredRun]]:
    """Latest first, some at a time: a whole `Run` takes far more memory than its row in a report."""
    where, parameters = selection.where("r")
    since, until = selection.period
    while since < until:
        sql = f"SELECT at FROM runs r WHERE at >= ? AND at < ? AND {where} ORDER BY at DESC LIMIT 1 OFFSET ?"
        [(edge,)] = db.rows(sql, (since, until, *parameters, limits.RUNS_AT_ONCE)) or [(since,)]
        rest = f"runs r WHERE at >= ? AND at < ? AND {where} ORDER BY at DESC, session DESC, n DESC"
        yield read_runs(db, rest, (edge, until, *parameters))
        until = edge


def chosen_open_runs(db: Database, selection: Selection) -> list[StoredRun]:
    where, parameters = selection.where("r")
    since, until = selection.period
    rest = f"runs r WHERE ended_at IS NULL AND last_at >= ? AND at + 0 >= ? AND at + 0 < ? AND {where}"
    return read_runs(db, rest, (since, since, until, *parameters))


def uncounted_runs(db: Database, selection: Selection) -> int:
    """How many runs did work for which their agent reported no tokens."""
    where, parameters = _where(selection, "r")
    return int(db.rows(f"SELECT COUNT(*) FROM runs r WHERE uncounted = 1 AND {where}", parameters)[0][0])
