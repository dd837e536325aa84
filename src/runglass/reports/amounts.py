"""Tokens and cost, summed: the numbers that every usage report is made of."""

from collections.abc import Iterable, Sequence
from heapq import nsmallest
from operator import add
from typing import Any

from msgspec import Struct

from runglass.facts.model import BUCKETS
from runglass.pricing.money import dollars
from runglass.store.database import Database
from runglass.store.rollups import SPEND, Key, Period, sums
from runglass.store.selection import Selection


class Amount(Struct, kw_only=True):
    input: int
    output: int
    cache_read: int
    cache_write_5m: int
    cache_write_1h: int
    cost_usd: float  # Of the requests that have a price.
    unpriced_models: list[str]
    lower_bound: bool  # The true cost can be higher: see the two counts below.
    requests: int
    unpriced_requests: int
    partial_requests: int  # Their final count was never written.
    side_tokens: int  # The share of titles, suggestions and side questions.
    side_cost_usd: float

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write_5m + self.cache_write_1h

    @property
    def known_cost(self) -> float | None:
        """None where there are requests and none has a price, so that it does not pass for free."""
        return None if 0 < self.requests == self.unpriced_requests else self.cost_usd


class UsageRow(Amount):
    key: str  # "" where the project or branch is unknown, or the requests belong to no run.


_MEASURES = (*BUCKETS, "cost", "unpriced", "partial", "side_tokens", "side_cost")
_TOKENS = " + ".join(BUCKETS)
_UNPRICED_MODEL = Key("model", "CASE WHEN t.unpriced > 0 THEN t.model END")


class Tally:
    """Exact sums, which become an `Amount` only at the end."""

    __slots__ = ("counts", "unpriced_models")

    def __init__(self, parts: Iterable["Tally"] = ()) -> None:
        self.counts = [0] * (1 + len(_MEASURES))
        self.unpriced_models: set[str] = set()
        for part in parts:
            self.add(part.counts)
            self.unpriced_models |= part.unpriced_models

    def add(self, counts: Sequence[int]) -> None:
        self.counts = list(map(add, self.counts, counts))

    def fields(self) -> dict[str, Any]:
        requests, *buckets, cost, unpriced, partial, side_tokens, side_cost = self.counts
        return dict(
            zip(BUCKETS, buckets, strict=True),
            cost_usd=dollars(cost),
            unpriced_models=sorted(self.unpriced_models),
            lower_bound=unpriced + partial > 0,
            requests=requests,
            unpriced_requests=unpriced,
            partial_requests=partial,
            side_tokens=side_tokens,
            side_cost_usd=dollars(side_cost),
        )


Tallies = dict[tuple[Any, ...], Tally]


def leaders(db: Database, selection: Selection, column: str, most: int) -> tuple[list[Any], int]:
    """The dearest names in a column, in the order of a report's rows, and how many names there are."""
    found = sums(db, SPEND, selection, [column], ["cost", _TOKENS])
    ranked = nsmallest(most, ((-cost, -tokens, str(name), name) for _, name, _, cost, tokens in found))
    return [name for *_, name in ranked], len(found)


def tallies(
    db: Database,
    selection: Selection,
    keys: Sequence[str | Key] = (),
    periods: Sequence[Period] | None = None,
) -> Tallies:
    """By the index of the period and the keys."""
    found: Tallies = {}
    width = 1 + len(keys)
    for row in sums(db, SPEND, selection, [*keys, _UNPRICED_MODEL], _MEASURES, periods, netted=False):
        if (tally := found.get(row[:width])) is None:
            tally = found[row[:width]] = Tally()
        tally.add(row[width + 1 :])
        if row[width + 2 + _MEASURES.index("unpriced")]:
            tally.unpriced_models.add(row[width])
    return {key: tally for key, tally in found.items() if tally.counts[0]}
