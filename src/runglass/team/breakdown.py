"""The Team page's tables. A year has tens of thousands of branches, so only the dearest leave the store."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from runglass.reports.amounts import Tally, UsageRow, tallies
from runglass.reports.filters import Filter
from runglass.reports.usage import By, Totals, totals_of
from runglass.store.database import Database
from runglass.store.rollups import SPEND, sums


class Breakdown(NamedTuple):
    totals: Totals
    tables: dict[By, list[UsageRow]]  # Dearest first, and one row more than is shown if there is one.


def breakdown(db: Database, chosen: Filter, wanted: Sequence[By], most: int) -> Breakdown:
    parts: dict[By, dict[object, list[Tally]]] = {by: defaultdict(list) for by in wanted}

    def read(narrowed: Filter, columns: Sequence[By]) -> None:
        for (_, *names), tally in tallies(db, narrowed, columns).items():
            for by, name in zip(columns, names, strict=True):
                parts[by][name].append(tally)

    read(chosen, [by for by in wanted if by != "branch"])
    dearest = sums(db, SPEND, chosen, ["branch"], ["cost"], best=["cost"], limit=most + 1)
    read(replace(chosen, branch=tuple(branch for _, branch, *_ in dearest)), ["branch"])

    def table(by: By) -> list[UsageRow]:
        rows = [UsageRow(str(name), **Tally(some).fields()) for name, some in parts[by].items()]
        return sorted(rows, key=lambda row: (-row.cost_usd, -row.tokens, row.key))[: most + 1]

    whole = Tally(tally for some in parts["agent"].values() for tally in some)
    return Breakdown(totals_of(db, chosen, whole), {by: table(by) for by in wanted})
