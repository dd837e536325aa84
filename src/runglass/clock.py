"""Times are whole milliseconds since 1970, UTC, everywhere but in what users read."""

import time
from datetime import UTC, datetime, timedelta

DAY_MS = 86_400_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NAIVE_EPOCH = _EPOCH.replace(tzinfo=None)  # Printing a time that has a zone takes twice as long.
_MS = timedelta(milliseconds=1)


def now() -> int:
    return time.time_ns() // 1_000_000


def to_ms(moment: datetime) -> int:
    """A moment without a zone is taken as UTC."""
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MS


def to_datetime(at: int) -> datetime:
    return _EPOCH + at * _MS


def iso(at: int) -> str:
    """Such as `2027-01-02T16:50:04.887Z`."""
    return (_NAIVE_EPOCH + at * _MS).isoformat("T", "milliseconds") + "Z"
