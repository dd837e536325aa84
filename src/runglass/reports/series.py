"""Cost and tokens over time, stacked by a key, for charts."""

from collections import defaultdict
from itertools import islice
from typing import Any, Literal

from msgspec import Struct

from runglass import limits
from runglass.errors import UserError
from runglass.reports.amounts import Amount, Tallies, Tally, leaders, tallies
from runglass.reports.filters import Filter
from runglass.reports.steps import Step, Unit, clipped, steps
from runglass.reports.usage import Totals, UsageRow, totals_of, usage
from runglass.store import lookups
from runglass.store.database import Database, marks
from runglass.store.rollups import Key

StackBy = Literal["model", "project", "branch", "agent", "member"]


class Stack(Struct):
    """Each list has a value for each step."""

    key: str | None  # None is all keys beyond the dearest.
    cost_usd: list[float]
    tokens: list[int]
    unpriced: list[bool]
    lower_bound: list[bool]


class Series(Struct):
    steps: list[Step]  # Empty ones too.
    stacks: list[Stack]  # Dearest first.
    rows: list[UsageRow]  # Every key, over the whole period.
    totals: Totals


class Excerpt(Series):
    """Its rows are only the dearest keys."""

    more: int  # How many keys they leave out.


def every_step(db: Database, chosen: Filter, unit: Unit) -> list[Step]:
    """The period's steps. An open end is closed by the first or last thing that happened."""
    since, until = chosen.period
    if chosen.since is None or chosen.until is None:
        if (extent := lookups.extent(db, chosen.members)) is None:
            return []
        since = extent[0] - extent[0] % limits.SLOT_MS if chosen.since is None else since
        until = extent[1] + 1 if chosen.until is None else until
    until = min(until, limits.MAX_TIME_MS + 1)
    listed = list(islice(steps(since, until, unit, chosen.zone), limits.MAX_SERIES_STEPS + 1))
    if len(listed) > limits.MAX_SERIES_STEPS:
        raise UserError(
            f"That period has more than {limits.MAX_SERIES_STEPS} {unit}s."
            " Choose a shorter one or a longer step."
        )
    return listed


def series(db: Database, chosen: Filter, unit: Unit, by: StackBy, top: int = 8) -> Series:
    listed, whole = every_step(db, chosen, unit), usage(db, chosen, by)
    names = [int(row.key) if by == "member" else row.key for row in whole.rows[:top]]
    stacks = _stacks(_cells(db, chosen, listed, by, names), len(listed), names, len(whole.rows) > top)
    return Series(listed, stacks, list(whole.rows), whole.totals)


def excerpt(db: Database, chosen: Filter, unit: Unit, by: StackBy, top: int, most: int) -> Excerpt:
    """As `series`, with only `most` rows, `top` or more. A team has tens of thousands of branches."""
    listed = every_step(db, chosen, unit)
    names, count = leaders(db, chosen, by, most)
    cells = _cells(db, chosen, listed, by, names)
    rows = [
        UsageRow(str(name), **Tally(tally for (_, key), tally in cells.items() if key == name).fields())
        for name in names
    ]
    stacks = _stacks(cells, len(listed), names[:top], count > top)
    return Excerpt(listed, stacks, rows, totals_of(db, chosen, Tally(cells.values())), count - len(names))


def _cells(db: Database, chosen: Filter, listed: list[Step], by: StackBy, names: list[Any]) -> Tallies:
    """By the step's index and the name, which is None for all but `names`."""
    key = Key(by, f"CASE WHEN t.{by} IN ({marks(names)}) THEN t.{by} END", names)
    return tallies(db, chosen, [key], clipped(listed, chosen.period)) if names else {}


def _stacks(cells: Tallies, size: int, names: list[Any], others: bool) -> list[Stack]:
    stacked: dict[Any, dict[int, Tally]] = {name: defaultdict(Tally) for name in [*names, None]}
    for (n, name), tally in cells.items():
        stacked.get(name, stacked[None])[n].add(tally.counts)
    return [_stack(name, size, stacked[name]) for name in ([*names, None] if others else names)]


def _stack(name: object, size: int, by_step: dict[int, Tally]) -> Stack:
    stack = Stack(
        None if name is None else str(name), [0.0] * size, [0] * size, [False] * size, [False] * size
    )
    for n, tally in by_step.items():
        amount = Amount(**tally.fields())
        stack.cost_usd[n], stack.tokens[n] = amount.cost_usd, amount.tokens
        stack.unpriced[n], stack.lower_bound[n] = amount.unpriced_requests > 0, amount.lower_bound
    return stack
