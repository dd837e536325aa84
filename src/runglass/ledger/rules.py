"""Tells whether stored rows were derived by today's rules and prices. Every command imports this."""

from runglass.pricing.table import Prices

# Raised whenever the same facts would give other rows, so that stored rows are made again.
RULES = 2


def stamp(prices: Prices) -> str:
    return f"{RULES} {prices.fingerprint}"
