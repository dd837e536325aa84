"""A forecast as people read it: a rounded range and a plain outlook, never a countdown."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from runglass import limits

Outlook = Literal["almost done", "a few minutes", "time for something else"]

# The only lengths that a range is given in. Anything finer would claim more than is known.
_MARKS_S = (10, 20, 30, *(60 * m for m in (1, 2, 3, 5, 10, 15, 20, 30, 45, 60, 120, 180, 360, 720, 1440)))


class Forecast(Struct, frozen=True):
    """Seconds of active time that remain: the run ends within `p25` one time in four, and so on."""

    p10: float
    p25: float
    p50: float
    p75: float
    p90: float
    outlook: Outlook
    range_text: str  # From `p25` to `p75`, rounded.
    overdue: bool = False  # The run has gone on far longer than was forecast for it.


def _mark(seconds: float) -> int:
    return min(_MARKS_S, key=lambda mark: max(mark / max(seconds, 1), seconds / mark))


def _length(mark: int) -> tuple[int, str]:
    return (mark, "s") if mark < 60 else (mark // 60, "min") if mark < 3600 else (mark // 3600, "h")


def range_text(low_s: float, high_s: float) -> str:
    (low, low_unit), (high, high_unit) = _length(_mark(low_s)), _length(_mark(high_s))
    if low_s < _MARKS_S[0] or (low, low_unit) == (high, high_unit):
        return f"{'under' if low_s < _MARKS_S[0] else 'about'} {high} {high_unit}"
    return f"{low}–{high} {high_unit}" if low_unit == high_unit else f"{low} {low_unit}–{high} {high_unit}"


def outlook(quantiles: Sequence[float]) -> Outlook:
    """Judged on rounded times, so that it never contradicts the range beside it."""
    if _mark(quantiles[3]) <= limits.ALMOST_DONE_S:
        return "almost done"
    return "time for something else" if _mark(quantiles[2]) >= limits.SOMETHING_ELSE_S else "a few minutes"
