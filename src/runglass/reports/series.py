"""Cost and tokens over time, stacked by a key, for charts."""

from itertools import islice
from typing import Literal

from msgspec import Struct

from runglass import limits
from runglass.errors import UserError
from runglass.facts.model import BUCKETS
from runglass.pricing.money import dollars
from runglass.reports.filters import Filter
from runglass.reports.steps import Step, Unit, clipped, steps
from runglass.reports.usage import Totals, UsageRow, usage
from runglass.store import lookups
from runglass.store.database import Database, marks
from runglass.store.rollups import SPEND, Key, sums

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
    listed = every_step(db, chosen, unit)
    whole = usage(db, chosen, by)
    rows = [row for row in whole.rows if isinstance(row, UsageRow)]
    names: list[str | None] = [row.key for row in rows[:top]]
    key: str | Key = by
    if len(rows) > top:
        values = [int(row.key) if by == "member" else row.key for row in rows[:top]]
        key = Key(by, f"CASE WHEN t.{by} IN ({marks(values)}) THEN t.{by} END", values)
        names.append(None)
    size = len(listed)
    stacks = {name: Stack(name, [0.0] * size, [0] * size, [False] * size, [False] * size) for name in names}
    measures = ("cost", " + ".join(BUCKETS), "unpriced", "partial")
    cells = sums(db, SPEND, chosen, [key], measures, clipped(listed, chosen.period))
    for n, name, _, cost, tokens, unpriced, partial in cells:
        # A key that first appeared between the two queries is in the next page's figures.
        if stack := stacks.get(None if name is None else str(name)):
            stack.cost_usd[n], stack.tokens[n] = dollars(cost), tokens
            stack.unpriced[n], stack.lower_bound[n] = unpriced > 0, unpriced + partial > 0
    return Series(listed, list(stacks.values()), rows, whole.totals)
