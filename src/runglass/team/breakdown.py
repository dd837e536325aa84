"""The Team page's tables. A year has tens of thousands of branches, so only the dearest leave the store."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from runglass.reports.amounts import Tally, UsageRow, leaders, tallies
from runglass.reports.filters import Filter
from runglass.reports.usage import By, Totals, totals_of
from runglass.store.database import Database
from runglass.store.rollups import SPEND, sums


class Breakdown(NamedTuple):
    totals: Totals
    tables: dict[By, list[UsageRow]]  # Dearest first, and one row more than is shown if there is one.


def _dearest_branches(db: Database, chosen: Filter, most: int) -> list[str]:
    """The store picks by cost alone, which is quicker. Only a tie at the cut needs the tokens."""
    found = sums(db, SPEND, chosen, ["branch"], ["cost"], best=["cost"], limit=most + 1)
    ranked = sorted(((cost, branch) for _, branch, _, cost in found), reverse=True)
    if len(ranked) > most and ranked[most][0] == ranked[most - 1][0]:
        return leaders(db, chosen, "branch", most)[0]
    return [branch for _, branch in ranked[:most]]


def breakdown(db: Database, chosen: Filter, wanted: Sequence[By], most: int) -> Breakdown:
    parts: dict[By, dict[object, list[Tally]]] = {by: defaultdict(list) for by in wanted}

    def read(narrowed: Filter, columns: Sequence[By]) -> None:
        for (_, *names), tally in tallies(db, narrowed, columns).items():
            for by, name in zip(columns, names, strict=True):
                parts[by][name].append(tally)

    read(chosen, [by for by in wanted if by != "branch"])
    read(replace(chosen, branch=tuple(_dearest_branches(db, chosen, most + 1))), ["branch"])

    def table(by: By) -> list[UsageRow]:
        rows = [UsageRow(str(name), **Tally(some).fields()) for name, some in parts[by].items()]
        return sorted(rows, key=lambda row: (-row.cost_usd, -row.tokens, row.key))[: most + 1]

    whole = Tally(tally for some in parts["agent"].values() for tally in some)
    return Breakdown(totals_of(db, chosen, whole), {by: table(by) for by in wanted})
