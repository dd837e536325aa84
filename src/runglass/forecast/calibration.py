"""The last word: corrections that follow the user's own outcomes, by gradient steps on the pinball loss.

A quantile that the outcomes pass too often moves up, and one that they pass too seldom moves down, so the
ranges come to hold as often as they claim even where the prior is wrong about this user.
"""

from math import sqrt
from typing import NamedTuple

from msgspec import Struct

from runglass import limits
from runglass.forecast.history import remember
from runglass.forecast.prior import LEVELS, dot

# How each quantile moves when the range widens.
_WIDENING = [-1.0, -0.5, 0.0, 0.5, 1.0]
# Step sizes, chosen on people left out of training.
_SHIFT_RATE, _WIDTH_RATE, _RATE_RUNS = 0.002, 0.0008, 100
_OFFSET_RATE, _OFFSET_RUNS = 0.6, 80
_REPEAT_RATE, _REPEAT_RUNS = 2.5, 10
# Steps stop shrinking after this many, so that a change of habits or of model is still followed.
_MEMORY_RUNS, _MEMORY_REPEATS = 400, 40


class Guess(NamedTuple):
    """One forecast, in log1p of seconds, with what it was made from."""

    inputs: list[float]
    repeat: str  # Equal for the same prompt at the same stage of a run.
    quantiles: list[float]


def chances_below(quantiles: list[float], outcome: float, finished: bool) -> list[float]:
    """For each quantile, whether the run ended below it.

    A run that was cut short would have ended somewhere past `outcome`, so it is shared out over that
    stretch as the forecast itself would have it. It therefore never counts as a short run.
    """
    if finished:
        return [float(outcome <= quantile) for quantile in quantiles]
    passed, low, low_level = 1.0, 0.0, 0.0
    for quantile, level in zip(quantiles, LEVELS, strict=True):
        if outcome < quantile:
            passed = low_level + (level - low_level) * (outcome - low) / (quantile - low)
            break
        low, low_level = quantile, level
    return [(level - passed) / (1 - passed) if level > passed else 0.0 for level in LEVELS]


class Calibration(Struct):
    runs: int = 0
    shift: list[float] = []  # Weights on the prior's inputs that move all five quantiles.
    width: list[float] = []  # The same, to spread them.
    offsets: list[float] = []  # One for each quantile.
    repeats: dict[str, tuple[int, float]] = {}

    def applied(self, quantiles: list[float], inputs: list[float], repeat: str) -> list[float]:
        if not self.runs:
            return quantiles
        shift = dot(self.shift, inputs) + self.repeats.get(repeat, (0, 0.0))[1]
        width = dot(self.width, inputs)
        parts = zip(quantiles, _WIDENING, self.offsets, strict=True)
        return [quantile + shift + width * widening + offset for quantile, widening, offset in parts]

    def learn(self, guesses: list[Guess], outcomes: list[float], finished: bool) -> None:
        """Takes one run: what was forecast at some moments, and what then remained."""
        if not self.runs:
            self.shift, self.width = [0.0] * len(guesses[0].inputs), [0.0] * len(guesses[0].inputs)
            self.offsets = [0.0] * len(LEVELS)
        self.runs = min(self.runs + 1, _MEMORY_RUNS)
        pace = 1 / sqrt(1 + self.runs / _RATE_RUNS)
        for guess, outcome in zip(guesses, outcomes, strict=True):
            below = chances_below(guess.quantiles, outcome, finished)
            pulls = [level - chance for level, chance in zip(LEVELS, below, strict=True)]
            up = sum(pulls) / len(pulls)
            self.shift = _moved(self.shift, guess.inputs, _SHIFT_RATE * pace * up)
            self.width = _moved(self.width, guess.inputs, _WIDTH_RATE * pace * dot(pulls, _WIDENING))
            self.offsets = _moved(self.offsets, pulls, _OFFSET_RATE / (self.runs + _OFFSET_RUNS))
            count, nudge = self.repeats.get(guess.repeat, (0, 0.0))
            entry = min(count + 1, _MEMORY_REPEATS), nudge + _REPEAT_RATE * up / (count + _REPEAT_RUNS)
            remember(self.repeats, guess.repeat, entry, limits.MAX_REMEMBERED)


def _moved(weights: list[float], direction: list[float], distance: float) -> list[float]:
    return [weight + distance * part for weight, part in zip(weights, direction, strict=True)]
