"""The `refusals` table. It names sessions and projects by hash, so it holds nothing that was forgotten."""

from typing import NamedTuple

from runglass import limits
from runglass.facts.refusal import Refusal
from runglass.store.database import Database
from runglass.store.keys import key_of

_EVERYTHING = 0
_FOR_EVER = limits.MAX_TIME_MS + 1
# A pause that has not ended. It is told from a refusal without an end by this time.
_PAUSED = _FOR_EVER + 1


class Period(NamedTuple):
    since: int
    until: int
    prompts_only: bool


def add(db: Database, member: int, refusal: Refusal) -> None:
    subjects = [key_of(f"session {id}") for id in refusal.sessions]
    subjects += [key_of(f"project {name}") for name in refusal.projects]
    rows = [(member, each, *refusal.period, int(refusal.prompts_only)) for each in subjects or [_EVERYTHING]]
    db.run_many(
        "DELETE FROM refusals WHERE member = ? AND subject = ? AND since >= ? AND until <= ?"
        " AND prompts_only >= ?",
        rows,
    )
    db.run_many("INSERT INTO refusals VALUES (?, ?, ?, ?, ?)", rows)


def periods(db: Database, member: int, session_id: str, project: str | None) -> list[Period]:
    rows = db.rows(
        "SELECT since, until, prompts_only FROM refusals WHERE member = ? AND subject IN (?, ?, ?)",
        (member, _EVERYTHING, key_of(f"session {session_id}"), key_of(f"project {project}")),
    )
    return [Period(since, until, bool(prompts_only)) for since, until, prompts_only in rows]


def pause(db: Database, member: int, now: int) -> None:
    if not db.rows("SELECT 1 FROM refusals WHERE member = ? AND until = ?", (member, _PAUSED)):
        db.run("INSERT INTO refusals VALUES (?, ?, ?, ?, 0)", (member, _EVERYTHING, now, _PAUSED))


def resume(db: Database, member: int, now: int) -> bool:
    return db.run("UPDATE refusals SET until = ? WHERE member = ? AND until = ?", (now, member, _PAUSED)) > 0
