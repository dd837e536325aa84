"""Cost or tokens over time, as a chart with the period before it."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from itertools import pairwise
from typing import Literal

from msgspec.structs import replace

from runglass import limits
from runglass.clock import DAY_MS
from runglass.reports import words
from runglass.reports.amounts import tallies
from runglass.reports.filters import Filter, day_start, local
from runglass.reports.series import Series, Stack
from runglass.reports.steps import Step, Unit, clipped
from runglass.reports.usage import UsageRow
from runglass.store import lookups
from runglass.store.database import Database
from runglass.web import labels
from runglass.web.address import Address
from runglass.web.charts import bars

Measure = Literal["cost", "tokens"]
# As many as `theme.css` has tones.
STACKS = 7
# Among more weeks than this, only those in which a month begins are labelled.
WEEKS_BY_DAY = 40
# The longest period, in days, that is drawn in each unit.
UNITS: tuple[tuple[int, Unit], ...] = ((2, "hour"), (100, "day"), (730, "week"))


def closed(db: Database, chosen: Filter, now: int) -> Filter:
    """A period that has a start and no end runs through today, or through the last fact if that is later.

    A fact from a wrong clock would stretch the chart over centuries, so then any period ends today.
    """
    last = lookups.last_at(db, chosen.members) or 0
    misdated = last > now + limits.MISDATED_MS
    if chosen.until is not None or (chosen.since is None and not misdated):
        return chosen
    last = max(now, chosen.since or 0, 0 if misdated else last)
    return replace(chosen, until=day_start(local(last, chosen.zone).date() + timedelta(1), chosen.zone))


def unit_for(db: Database, chosen: Filter) -> Unit:
    first, last = (
        (lookups.extent(db, chosen.members) or (0, 0)) if chosen.since is None else (chosen.since, 0)
    )
    days = round(((last if chosen.until is None else chosen.until) - first) / DAY_MS)
    return next((unit for most, unit in UNITS if days <= most), "month")


def _earlier(chosen: Filter) -> Callable[[int], int] | None:
    """Moves a time back by the period's length in days, to the same time on the clock."""
    if not chosen.since or chosen.until is None:
        return None
    days = timedelta(round((chosen.until - chosen.since) / DAY_MS))
    if chosen.since - days.days * DAY_MS < DAY_MS:
        return None
    return lambda at: round((local(at, chosen.zone).replace(tzinfo=chosen.zone) - days).timestamp() * 1000)


def period_before(chosen: Filter, now: int) -> Filter | None:
    """As many days, and as much of them as has passed: this morning is held against yesterday morning."""
    if (earlier := _earlier(chosen)) is None or now < chosen.period[0]:
        return None
    return replace(chosen, since=earlier(chosen.period[0]), until=earlier(min(chosen.period[1], now)))


def steps_before(db: Database, chosen: Filter, steps: list[Step], measure: Measure) -> list[float]:
    if (earlier := _earlier(chosen)) is None or not steps:
        return []
    edges = [earlier(since) for since, _ in clipped(steps, chosen.period)] + [earlier(chosen.period[1])]
    edges.sort()  # Clocks that go back repeat an hour.
    before = replace(chosen, since=edges[0], until=edges[-1])
    values = [0.0] * len(steps)
    for (index,), tally in tallies(db, before, (), list(pairwise(edges))).items():
        row = UsageRow("", **tally.fields())
        values[index] = row.cost_usd if measure == "cost" else row.tokens
    return values


def slots(steps: Sequence[Step], unit: Unit, chosen: Filter, here: Address, path: str) -> list[bars.Slot]:
    """Each links to `path` for its own days."""
    found = []
    for step, (since, until) in zip(steps, clipped(list(steps), chosen.period), strict=True):
        first, last = local(since, chosen.zone), local(until - 1, chosen.zone)
        day = f"{first:%b} {first.day}"
        month = f"{last:%b %Y}" if first.day == 1 or first.month != last.month else ""
        label, title = {
            "hour": (step.key[-5:], f"{day}, {step.key[-5:]}"),
            "day": (day, f"{first:%A}, {day} {first.year}"),
            "week": (
                month if len(steps) > WEEKS_BY_DAY else day,
                f"{day} to {last:%b} {last.day} {last.year}",
            ),
            "month": (f"{first:%b %Y}", f"{first:%B %Y}"),
        }[unit]
        link = here.to(path, since=first.date(), until=last.date(), **_views(here, path))
        found.append(bars.Slot(label, title, None if unit == "hour" else link))
    return found


def _views(here: Address, path: str) -> dict[str, str | None]:
    return {name: here.values.get(name) for name in ("by", "measure")} if path == here.path else {}


def tone(rank: int) -> str:
    return f"tone-{rank if rank < STACKS else 'rest'}"


def _costs(stack: Stack) -> list[str]:
    cells = zip(stack.cost_usd, stack.lower_bound, stack.unpriced, strict=True)
    return [words.money(*cell) if any(cell) else "" for cell in cells]


def chart(
    series: Series,
    places: list[bars.Slot],
    measure: Measure,
    name: Callable[[str], str],
    before: Sequence[float] = (),
) -> bars.Chart:
    layers = [
        bars.Layer(
            "Others" if stack.key is None else name(stack.key),
            tone(rank),
            *((stack.cost_usd, _costs(stack)) if measure == "cost" else (stack.tokens, ())),
        )
        for rank, stack in enumerate(series.stacks)
    ]
    if measure == "tokens":
        return bars.stacked(places, layers, words.tokens, labels.count_tick, before)
    for index, slot in enumerate(places):
        if any(stack.lower_bound[index] for stack in series.stacks):
            unpriced = any(stack.unpriced[index] for stack in series.stacks)
            total = words.money(sum(stack.cost_usd[index] for stack in series.stacks), True, unpriced)
            places[index] = slot._replace(lower_bound=True, unpriced=unpriced, total=total)
    return bars.stacked(places, layers, words.money, labels.dollar_tick, before)
