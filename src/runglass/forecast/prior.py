"""What other people's runs say: a small network that `scripts/fit_forecast.py` fits."""

from functools import cache, cached_property
from math import dist
from operator import mul
from pathlib import Path

import msgspec
import xxhash
from msgspec import Struct

from runglass.forecast.features import Features

FILE = Path(__file__).with_name("prior.json")
LEVELS = (0.1, 0.25, 0.5, 0.75, 0.9)
# Inputs are cut off this many deviations out, so that a run unlike any seen still gets a sane forecast.
REACH = 5.0


def dot(left: list[float], right: list[float]) -> float:
    total: float = sum(map(mul, left, right))
    return total


class Prior(Struct, dict=True):
    """One hidden layer. It gives the quantiles at `LEVELS` of log1p of the seconds that remain."""

    credit: str
    scales: dict[str, tuple[float, float]]  # Each feature's mean and deviation.
    hidden: list[list[float]]  # Each unit's weights, then its bias.
    output: list[list[float]]

    def inputs(self, features: Features) -> list[float]:
        scaled = [(features[name] - mean) / deviation for name, (mean, deviation) in self.scales.items()]
        return [*(REACH if x > REACH else -REACH if x < -REACH else x for x in scaled), 1.0]

    def quantiles(self, inputs: list[float]) -> list[float]:
        # A dot product by the law of cosines: `dist` runs in C, and is five times as fast as `dot`.
        point, square = tuple(inputs), dot(inputs, inputs)
        sums = [(square + own - dist(weights, point) ** 2) / 2 for weights, own in self._with_squares]
        units = [*(total if total > 0 else 0.0 for total in sums), 1.0]
        return [dot(weights, units) for weights in self.output]

    @cached_property
    def _with_squares(self) -> list[tuple[tuple[float, ...], float]]:
        return [(tuple(weights), dot(weights, weights)) for weights in self.hidden]


@cache
def shipped() -> Prior:
    return msgspec.json.decode(FILE.read_bytes(), type=Prior)


@cache
def fingerprint() -> str:
    return xxhash.xxh3_64_hexdigest(FILE.read_bytes())
