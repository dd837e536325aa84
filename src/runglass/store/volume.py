"""How much a session or a member adds to the team's sums."""

from typing import NamedTuple

from runglass.store.database import Database


class Volume(NamedTuple):
    cost: int
    counted: int  # Tokens, milliseconds and lines together: all that a single fact can add much to.


def _volume(db: Database, sessions: str, whose: int) -> Volume:
    [(cost, counted)] = db.rows(
        "SELECT SUM(cost), SUM(tokens + active_ms + waiting_ms + bulk) FROM summaries"
        f" WHERE session {sessions}",
        (whose,),
    )
    return Volume(cost or 0, counted or 0)


def of_session(db: Database, session: int) -> Volume:
    return _volume(db, "= ?", session)


def of_member(db: Database, member: int) -> Volume:
    """Reads a row for each of the member's sessions."""
    return _volume(db, "IN (SELECT id FROM sessions WHERE member = ?)", member)


def is_overflow(error: Exception) -> bool:
    """Whether a number did not fit in 64 bits, as either database or its driver says it."""
    return (
        isinstance(error, OverflowError)
        or getattr(error, "sqlstate", None) == "22003"
        or str(error).startswith(("integer overflow", "int out of range"))
    )
