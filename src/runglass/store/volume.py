"""How much a session or a member adds to the team's sums."""

from typing import NamedTuple

from runglass.store.database import Database


class Volume(NamedTuple):
    cost: int
    counted: int  # Tokens, milliseconds and lines together: all that a single fact can add much to.


_COUNTED = {
    "summaries": "tokens + active_ms + waiting_ms",
    "tools": "duration_ms",
    "files": "added + removed",
    "waits": "waiting_ms",
}


def _volume(db: Database, sessions: str, whose: int) -> Volume:
    sums = [
        f"(SELECT COALESCE(SUM({measure}), 0) FROM {table} WHERE session {sessions})"
        for table, measure in [("summaries", "cost"), *_COUNTED.items()]
    ]
    [(cost, *counts)] = db.rows(f"SELECT {', '.join(sums)}", [whose] * len(sums))
    return Volume(cost, sum(counts))


def of_session(db: Database, session: int) -> Volume:
    return _volume(db, "= ?", session)


def of_member(db: Database, member: int) -> Volume:
    """Reads all of the member's rows."""
    return _volume(db, "IN (SELECT id FROM sessions WHERE member = ?)", member)


def is_overflow(error: Exception) -> bool:
    """Whether a number did not fit in 64 bits, as either database or its driver says it."""
    return (
        isinstance(error, OverflowError)
        or getattr(error, "sqlstate", None) == "22003"
        or str(error).startswith(("integer overflow", "int out of range"))
    )
