"""What a report covers, and how that is read from what a user typed."""

import re
from datetime import date, datetime, time, timedelta, tzinfo

from runglass import clock, limits
from runglass.errors import UserError
from runglass.store.selection import Selection

_FIRST_DAY, _LAST_DAY = date(1970, 1, 3), clock.to_datetime(limits.MAX_TIME_MS).date() + timedelta(400)


class Filter(Selection, frozen=True, kw_only=True):
    zone: tzinfo | None = None  # None is this machine's.


def zone_named(name: str | None) -> tzinfo | None:
    """An IANA zone, in any letter case. No name means this machine's."""
    if not name or not (name := name.strip()):
        return None
    import zoneinfo

    if re.fullmatch(r"[A-Za-z][\w+-]{0,30}(/[\w+-]{1,30}){0,2}", name, re.ASCII):
        try:
            return zoneinfo.ZoneInfo(name)
        except (zoneinfo.ZoneInfoNotFoundError, ValueError, IsADirectoryError):
            for known in zoneinfo.available_timezones():
                if known.lower() == name.lower():
                    return zoneinfo.ZoneInfo(known)
    raise UserError(f"{name[:60]!r} is not a time zone. Use a name such as Europe/Berlin or UTC.")


def local(at: int, zone: tzinfo | None) -> datetime:
    return clock.to_datetime(at).astimezone(zone)


def day_start(day: date, zone: tzinfo | None) -> int:
    """The first moment of a day, also where the clocks skip or repeat midnight."""
    if day < _FIRST_DAY:
        return 0
    return round(datetime.combine(min(day, _LAST_DAY), time(), zone).timestamp()) * 1000


def parse_period(
    since: str | None, until: str | None, zone: tzinfo | None, now: int
) -> tuple[int | None, int | None]:
    """`Filter.since` and `Filter.until` from two dates, both of which are included."""
    today = local(now, zone).date()
    first = _days(since, today)[0] if since else None
    last = _days(until, today)[1] if until else None
    if first and last and first > last:
        raise UserError(f"The period starts on {first}, after its end on {last}. Swap the two dates.")
    return (
        day_start(first, zone) if first else None,
        day_start(min(last, _LAST_DAY) + timedelta(1), zone) if last else None,
    )


def _days(text: str, today: date) -> tuple[date, date]:
    """The first and the last day that a text names."""
    word = text.strip().lower()
    try:
        if word in ("today", "yesterday"):
            day = today - timedelta(word == "yesterday")
        elif re.fullmatch(r"[1-9][0-9]{0,4}d", word):
            day = today - timedelta(int(word[:-1]) - 1)
        elif re.fullmatch(r"[0-9]{4}-[0-9]{2}", word):
            first = date.fromisoformat(f"{word}-01")
            return first, (first + timedelta(31)).replace(day=1) - timedelta(1)
        elif re.fullmatch(r"[0-9]{4}-w[0-9]{2}", word):
            first = date.fromisoformat(word.upper())
            return first, first + timedelta(6)
        else:
            day = date.fromisoformat(word)
    except (ValueError, OverflowError):
        raise UserError(
            f"{text[:60]!r} is not a date. Write 2027-01-31, 2027-01, today, yesterday, or 7d for the last"
            " seven days."
        ) from None
    return day, day
