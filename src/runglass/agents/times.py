"""Times as transcripts write them."""

from datetime import datetime

from runglass import limits
from runglass.clock import to_ms


def time_of(moment: datetime | None) -> int | None:
    """None if a line has no time, or one that only damage explains."""
    at = to_ms(moment) if moment else 0
    return at if 0 < at < limits.MAX_TIME_MS else None
