"""Finds, sorts and pages sessions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from runglass.store.database import Database
from runglass.store.selection import Selection, storable

SORTS = {
    "last": "last_at",
    "started": "at",
    "cost": "cost",
    "tokens": "tokens",
    "runs": "runs",
    "tool_calls": "tool_calls",
    "failures": "tool_failures",
    "active": "active_ms",
    "project": "project",
}


class Summary(NamedTuple):
    session: int
    member: int
    project: str
    agent: str
    at: int
    last_at: int
    runs: int
    active_ms: int
    waiting_ms: int
    tool_calls: int
    tool_failures: int
    uncounted: int
    requests: int
    tokens: int
    cost: int
    unpriced: int
    partial: int


def _where(selection: Selection, words: Sequence[str]) -> tuple[str, list[Any]]:
    where, parameters = selection.where("s", without=("branch", "model"))
    since, until = selection.period
    conditions = [where, f"s.last_at >= {since} AND s.at < {until}"]
    used, values = Selection(branch=selection.branch, model=selection.model).where("t")
    asked = selection.branch is not None or selection.model is not None
    # A session that lies across the period may have done nothing in it.
    within = f"t.session = s.session AND t.at >= {since} AND t.at < {until} AND {used}"
    conditions.append(
        f"({'1 = 0' if asked else f's.at >= {since} OR s.last_at < {until}'}"
        f" OR EXISTS (SELECT 1 FROM spend t WHERE {within}) OR EXISTS (SELECT 1 FROM runs t WHERE {within}))"
    )
    parameters += values * 2
    for word in words:
        if not storable(word):
            return "1 = 0", []
        conditions.append(
            "(s.title LIKE ? ESCAPE '!' OR EXISTS"
            " (SELECT 1 FROM runs t WHERE t.session = s.session AND t.prompt LIKE ? ESCAPE '!'))"
        )
        parameters += [
            "%" + word.casefold().replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"
        ] * 2
    return " AND ".join(conditions), parameters


def page(
    db: Database,
    selection: Selection,
    words: Sequence[str],
    sort: str,
    descending: bool,
    offset: int,
    limit: int | None,
) -> tuple[list[Summary], int]:
    """One page of the sessions that were active in the period and hold every word, and their number."""
    where, parameters = _where(selection, words)
    way = "DESC" if descending else "ASC"
    sql = f"SELECT s.session FROM summaries s WHERE {where} ORDER BY s.{SORTS[sort]} {way}, s.session {way}"
    found = db.rows(sql, parameters)
    chosen = [session for (session,) in found[max(offset, 0) :][:limit]]
    listed = ", ".join(map(str, chosen)) or "NULL"
    rows = db.rows(f"SELECT {', '.join(Summary._fields)} FROM summaries WHERE session IN ({listed})")
    summaries = {row[0]: Summary(*row) for row in rows}
    return [summaries[session] for session in chosen if session in summaries], len(found)
