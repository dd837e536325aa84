"""Hours, days, weeks and months in a time zone."""

from collections.abc import Iterator
from datetime import date, timedelta, tzinfo
from typing import Literal

from msgspec import Struct

from runglass import limits
from runglass.reports.filters import day_start, local
from runglass.store.selection import on_slot

Unit = Literal["hour", "day", "week", "month"]


class Step(Struct):
    key: str  # 2027-01-04 15:00, 2027-01-04, the date of a week's Monday, or 2027-01.
    since: int
    until: int  # Not included.
    first_day: date
    last_day: date


def step_at(at: int, unit: Unit, zone: tzinfo | None) -> Step:
    """The step that holds the quarter of an hour which starts at `at`."""
    moment = local(at, zone)
    first = last = moment.date()
    if unit == "hour":
        since = at - (moment.minute * 60 + moment.second) * 1000
        return Step(f"{moment:%Y-%m-%d %H}:00", on_slot(since), on_slot(since + 3_600_000), first, last)
    if unit == "week":
        first -= timedelta(first.weekday())
        last = first + timedelta(6)
    elif unit == "month":
        first = first.replace(day=1)
        last = (first + timedelta(31)).replace(day=1) - timedelta(1)
    key = first.isoformat()[: 7 if unit == "month" else 10]
    return Step(
        key, on_slot(day_start(first, zone)), on_slot(day_start(last + timedelta(1), zone)), first, last
    )


def steps(since: int, until: int, unit: Unit, zone: tzinfo | None) -> Iterator[Step]:
    """Whole steps that cover the period, each starting where the one before it ends."""
    at, first = since, True
    while at < until:
        step = step_at(at, unit, zone)
        if not first:
            step.since = at
        at, first = max(step.until, at + limits.SLOT_MS), False
        step.until = at
        yield step


def clipped(listed: list[Step], period: tuple[int, int]) -> list[tuple[int, int]]:
    return [(max(step.since, period[0]), min(step.until, period[1])) for step in listed]
