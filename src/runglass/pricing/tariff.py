"""A model's prices as integers, ready to be applied to many requests."""

from datetime import UTC, datetime, time
from decimal import Decimal
from typing import NamedTuple

from runglass.clock import to_ms
from runglass.facts.model import Request
from runglass.pricing.model import Price, Tiered
from runglass.pricing.money import UNIT

# Rates are held this much finer than a unit, and a request's cost is rounded once. No Claude price needs it.
_FINE = 10**6
_MILLION = 10**6

# The context size that a tier is above, and its five rates; the largest tier first.
Steps = list[tuple[int, tuple[int, ...]]]


class Period(NamedTuple):
    since: int
    steps: dict[tuple[bool, bool], Steps]  # By (fast, regional).
    web_search: int | None


def _steps(rates: Tiered, factor: Decimal) -> Steps:
    scale = factor * (UNIT * _FINE // _MILLION)
    tiers = [(-1, rates.by_bucket()), *((max(tier.above, 0), tier.by_bucket()) for tier in rates.tiers)]
    return sorted(
        ((above, tuple(round(rate * scale) for rate in five)) for above, five in tiers), reverse=True
    )


def _period(price: Price) -> Period:
    steps = {}
    for regional, premium in ((False, Decimal(1)), (True, price.regional or Decimal(1))):
        steps[False, regional] = _steps(price, premium)
        if isinstance(price.fast, Tiered):
            steps[True, regional] = _steps(price.fast, premium)
        elif price.fast is not None:
            steps[True, regional] = _steps(price, premium * price.fast)
    since = to_ms(datetime.combine(price.since, time(), UTC)) if price.since else 0
    return Period(since, steps, None if price.web_search is None else round(price.web_search * UNIT * _FINE))


class Tariff:
    def __init__(self, prices: list[Price], regional: bool) -> None:
        """`prices` are oldest first. `regional` says that the model's id already pins it to a region."""
        self.prices = prices
        self.regional = regional
        self._periods = [_period(price) for price in reversed(prices)]

    def cost(self, request: Request) -> int | None:
        for since, by_mode, web_search in self._periods:
            if request.at < since:
                continue
            steps = by_mode.get((request.fast, self.regional or request.region == "us"))
            if steps is None or (request.web_searches and web_search is None):
                return None
            rates = steps[-1][1]
            if len(steps) > 1 and not request.summed:
                context = request.context
                rates = next(five for above, five in steps if context > above)
            total = (
                request.input * rates[0]
                + request.output * rates[1]
                + request.cache_read * rates[2]
                + request.cache_write_5m * rates[3]
                + request.cache_write_1h * rates[4]
                + request.web_searches * (web_search or 0)
            )
            return (total + _FINE // 2) // _FINE
        return None
