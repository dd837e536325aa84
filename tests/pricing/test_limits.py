"""Own prices and aliases at their limits, and past them."""

import pytest

from runglass import limits
from runglass.facts.model import Request
from runglass.pricing.money import dollars
from runglass.pricing.table import Prices

LISTED = "claude-opus-4-5"


def a_million(prices, model, **fields):
    cost = prices.cost(Request("key", 1_800_000_000_000, model, output=10**6, **fields))
    return cost and dollars(cost)


def test_the_dearest_price_that_is_allowed_is_exact():
    most = {"input": limits.MAX_PRICE_USD, "output": limits.MAX_PRICE_USD, "fast": limits.MAX_PRICE_FACTOR}
    prices = Prices(own={"mine": most})
    assert (a_million(prices, "mine", fast=True), prices.problems) == (100_000, [])


@pytest.mark.parametrize(
    ("past", "named"),
    [
        ({"output": limits.MAX_PRICE_USD + 1}, "`output` must be between 0 and 5,000"),
        ({"output": "1e999999999"}, "`output` must be between"),
        ({"fast": limits.MAX_PRICE_FACTOR + 1}, "`fast` must be between 0 and 20"),
        ({"input": limits.MAX_PRICE_USD}, "in the table's proportion, `cache_write_5m`"),
        ({"context_window": -1}, "context_window"),
        ({"tiers": [{"above": 10**400, "input": 1, "output": 1}]}, "above"),
    ],
)
def test_a_price_past_a_limit_is_named_and_leaves_only_its_model_unpriced(past, named):
    prices = Prices(own={LISTED: {"input": 1, "output": 1, **past}})
    assert (a_million(prices, f"{LISTED}-20251101"), a_million(prices, "claude-sonnet-4-6")) == (None, 15)
    [problem] = prices.problems
    assert named in problem


def chain(length, end=LISTED):
    return Prices(aliases={f"a{n}": f"a{n + 1}" if n + 1 < length else end for n in range(length)})


def test_aliases_are_followed_up_to_their_limit_and_a_loop_is_named():
    longest = chain(limits.MAX_ALIAS_HOPS)
    assert (a_million(longest, "a0"), longest.problems) == (25, [])
    for prices in (chain(limits.MAX_ALIAS_HOPS + 1), chain(2, end="a0")):
        assert a_million(prices, "a0") is None
        assert "in a loop, or in a chain of more than 8" in prices.problems[0]
