"""Money is a whole number of units, so that sums are exact in any order.

A unit is fine enough for one token at $0.0001 a million, and a BIGINT of units holds $922 million.
"""

UNIT = 10**10  # Units in a dollar.


def dollars(units: int) -> float:
    return units / UNIT


def units(amount: float) -> int:
    """An amount of dollars, such as a budget, in units."""
    return round(amount * UNIT)
