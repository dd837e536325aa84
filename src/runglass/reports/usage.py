"""Tokens and cost by any key. Filters apply to requests before they are grouped."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from runglass import clock
from runglass.clock import DAY_MS
from runglass.reports.amounts import Amount, Tally, tallies
from runglass.reports.amounts import UsageRow as UsageRow
from runglass.reports.blocks import blocks
from runglass.reports.filters import Filter
from runglass.reports.steps import Step, Unit, clipped, steps
from runglass.store import lookups
from runglass.store.database import Database
from runglass.store.rollups import SPEND, Key, sums
from runglass.store.runs import uncounted_runs

By = Literal[
    "day",
    "week",
    "month",
    "block",
    "session",
    "run",
    "project",
    "branch",
    "model",
    "agent",
    "subagent",
    "member",
]
MAIN_THREAD = "main"
OTHERS = "(others)"


class SessionUsage(UsageRow):
    """A row by session or by run."""

    session_id: str | None
    project: str | None


class Totals(Amount, kw_only=True):
    runs_without_tokens: int  # Their agent reported none. They make the total a lower bound too.


class Usage(Struct):
    rows: Sequence[UsageRow]  # Times in order, anything else dearest first.
    totals: Totals


def totals(db: Database, chosen: Filter) -> Totals:
    return totals_of(db, chosen, Tally(tallies(db, chosen).values()))


def usage(
    db: Database, chosen: Filter, by: By = "day", now: int | None = None, most: int | None = None
) -> Usage:
    """Rows add up to the totals. By member, the key is the member's id as text.

    With `most`, sessions or runs beyond that many are summed in a last row. A year can have a hundred
    thousand runs, of which a table shows few.
    """
    if by == "block":
        listed, total = blocks(db, chosen, clock.now() if now is None else now)
        return Usage(listed, totals_of(db, chosen, total))
    if by in ("day", "week", "month"):
        busy = _busy_steps(db, chosen, by)
        found = tallies(db, chosen, (), clipped(busy, chosen.period))
        rows = [UsageRow(busy[n].key, **found[n,].fields()) for (n,) in sorted(found)]
        return Usage(rows, totals_of(db, chosen, Tally(found.values())))
    if by in ("session", "run"):
        return _by_session(db, chosen, by == "run", most)
    found = tallies(db, chosen, [by])
    unnamed = MAIN_THREAD if by == "subagent" else ""
    rows = [UsageRow(str(name) or unnamed, **tally.fields()) for (_, name), tally in found.items()]
    return Usage(sorted(rows, key=_dearest_first), totals_of(db, chosen, Tally(found.values())))


def _dearest_first(row: UsageRow) -> tuple[float, int, str]:
    return -row.cost_usd, -row.tokens, row.key


def _by_session(db: Database, chosen: Filter, by_run: bool, most: int | None) -> Usage:
    in_run = Key("session", "CASE WHEN t.run <> '' THEN t.session END")
    keys: list[str | Key] = [in_run, "run"] if by_run else ["session"]
    narrowed = chosen
    if most is not None:
        # Sorting every row with all of its measures takes twice as long as these two passes.
        best = sums(db, SPEND, chosen, keys, ["cost"], best=("cost", "requests"), limit=most + 2)
        leading = tuple(row[len(keys)] for row in best)
        narrowed = replace(chosen, run=leading) if by_run else replace(chosen, session=leading)
    found = tallies(db, narrowed, keys)
    total = Tally((found if most is None else tallies(db, chosen)).values())
    names = lookups.session_names(db, {key[1] for key in found} - {None})
    listed = []
    for (_, session, *run), tally in found.items():
        session_id, project, _ = names.get(session, (None, None, None))
        key = run[0] if run else session_id or ""
        listed.append((SessionUsage(key, session_id, project, **tally.fields()), tally))
    listed.sort(key=lambda each: _dearest_first(each[0]))
    rows = [row for row, _ in listed]
    if most is not None and len(rows) > most + 1:
        rest = Tally([total])
        for _, tally in listed[:most]:
            rest.add([-count for count in tally.counts])
        rows[most:] = [SessionUsage(OTHERS, None, None, **rest.fields())]
    return Usage(rows, totals_of(db, chosen, total))


def totals_of(db: Database, chosen: Filter, tally: Tally) -> Totals:
    total = Totals(**tally.fields(), runs_without_tokens=uncounted_runs(db, chosen))
    total.lower_bound |= total.runs_without_tokens > 0
    return total


def _busy_steps(db: Database, chosen: Filter, unit: Unit) -> list[Step]:
    """Only steps near a request, so that one stray date does not cost a century of empty days."""
    busy: list[Step] = []
    for day in lookups.busy_days(db, chosen):
        busy += steps(max(day, busy[-1].until if busy else 0), day + DAY_MS, unit, chosen.zone)
    return busy
