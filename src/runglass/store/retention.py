"""When `retention_days` is next applied. The store remembers the last time, so processes take turns."""

from runglass import limits
from runglass.clock import DAY_MS
from runglass.store import settings
from runglass.store.database import Database

_RETAINED = "retained until"


def due(db: Database, days: int | None, now: int) -> int | None:
    """The time until which facts are to be forgotten, if that has moved far enough since the last time."""
    if days is None:
        return None
    until = max(now - days * DAY_MS, 0)
    # It moves back when the retention is raised, or the clock is put right.
    moved = abs(until - int(settings.get(db, _RETAINED) or 0))
    return until if until and moved >= limits.RETENTION_EVERY_MS else None


def note_applied(db: Database, until: int) -> None:
    settings.put(db, _RETAINED, str(until))
