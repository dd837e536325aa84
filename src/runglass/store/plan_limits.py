"""Readings of the official limits of a subscription."""

import math
from collections.abc import Iterable

from runglass.facts.model import PlanLimit
from runglass.store.database import LOCAL, Database

_COLUMNS = "agent, at, window_minutes, used_percent, resets_at"
_WINDOW = "member = ? AND agent = ? AND window_minutes = ?"


def save(db: Database, member: int, limits: Iterable[PlanLimit]) -> None:
    """In any order and any number of times. What is a whole window older than the latest is dropped."""
    readings = [
        r for r in limits if r.window_minutes and math.isfinite(r.used_percent) and r.used_percent >= 0
    ]
    if not readings:
        return
    with db.transaction(member):
        db.run_many(
            f"INSERT INTO plan_limits (member, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (member, agent, window_minutes, at) DO UPDATE SET"
            " used_percent = excluded.used_percent, resets_at = excluded.resets_at"
            " WHERE excluded.used_percent > plan_limits.used_percent",
            [(member, r.agent, r.at, r.window_minutes, r.used_percent, r.resets_at) for r in readings],
        )
        for agent, minutes in {(reading.agent, reading.window_minutes) for reading in readings}:
            window = (member, agent, minutes)
            db.run(
                f"DELETE FROM plan_limits WHERE {_WINDOW}"
                f" AND at < (SELECT MAX(at) FROM plan_limits WHERE {_WINDOW}) - ?",
                (*window, *window, minutes * 60_000),
            )


def latest(db: Database, member: int = LOCAL) -> list[PlanLimit]:
    """The latest reading of each agent's each window."""
    rows = db.rows(
        f"SELECT {_COLUMNS} FROM plan_limits JOIN (SELECT member, agent, window_minutes, MAX(at) AS at"
        " FROM plan_limits WHERE member = ? GROUP BY member, agent, window_minutes) AS newest"
        " USING (member, agent, window_minutes, at) ORDER BY agent, window_minutes",
        (member,),
    )
    return [PlanLimit(*row) for row in rows]


def earliest_beside(db: Database, member: int, reading: PlanLimit, since: int, leeway: int) -> PlanLimit:
    """The first reading from `since` on whose window resets within `leeway` of this one's."""
    rows = db.rows(
        f"SELECT {_COLUMNS} FROM plan_limits WHERE {_WINDOW} AND at >= ?"
        " AND ABS(COALESCE(resets_at, 0) - ?) <= ? ORDER BY at LIMIT 1",
        (member, reading.agent, reading.window_minutes, since, reading.resets_at or 0, leeway),
    )
    return PlanLimit(*rows[0]) if rows else reading
