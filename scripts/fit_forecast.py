"""Fits the forecast's prior to a table of runs, or cross-validates it by user.

python scripts/fit_forecast.py RUNS.jsonl.gz
python scripts/fit_forecast.py RUNS.jsonl.gz --cross-validate PREDICTIONS.jsonl

The first rewrites the shipped prior. The second leaves it alone, and forecasts each user's runs with a
prior that was fitted without that user.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # The same sums in the same order, and so the same prior.

import argparse
import random
import sys
from collections.abc import Iterator
from math import log1p
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))

import forecast_table

from runglass.forecast.calibration import chances_below
from runglass.forecast.forecaster import Moments, checkpoints
from runglass.forecast.history import History
from runglass.forecast.prior import FILE, LEVELS, REACH, Prior
from runglass.forecast.replay import in_order
from runglass.forecast.trace import Trace

CREDIT = "Fitted to runs from public repositories, which docs/forecast.md lists with their licences."
FOLDS = 5
UNITS = 64
STEPS, BATCH, RATE = 1600, 512, 0.006
# A few dozen people are easy to learn by heart. Strong decay and noisy inputs keep what they have in common.
DECAY, NOISE = 1.3, 0.25
# Rare flags are not scaled up to the size of common ones.
LEAST_DEVIATION = 0.5
# A user's weight grows with their moments to this power, so that the busiest do not decide alone.
USER_POWER = 0.8


class Examples(NamedTuple):
    """One user's moments."""

    names: list[str]
    features: np.ndarray
    outcomes: np.ndarray
    finished: np.ndarray


def _moments(duration_s: float, chance: random.Random) -> list[float]:
    """The checkpoints, and a random moment in each doubling of time, since live forecasts come at any."""
    between = [2 ** (power + chance.random()) for power in (0.5, *range(3, 13))]
    return sorted([*checkpoints(duration_s), *(moment for moment in between if moment < duration_s)])


def examples(traces: list[Trace]) -> Examples:
    history, chance = History(), random.Random(0)
    names: list[str] = []
    rows, outcomes, finished = [], [], []
    for index in in_order(traces, history.learn):
        ending, moments = traces[index].ending, Moments(traces[index], history)
        for elapsed_s in _moments(ending.duration_s, chance) if ending.telling else ():
            features = moments.at(elapsed_s)
            names = names or list(features)
            rows.append(list(features.values()))
            outcomes.append(log1p(ending.duration_s - elapsed_s))
            finished.append(ending.finished)
    return Examples(names, np.array(rows, float), np.array(outcomes), np.array(finished))


def _gradient(quantiles: np.ndarray, outcomes: np.ndarray, finished: np.ndarray) -> np.ndarray:
    below = (outcomes[:, None] <= quantiles).astype(float)
    for row in np.flatnonzero(~finished):
        below[row] = chances_below(sorted(quantiles[row].tolist()), outcomes[row], False)
    return (below - LEVELS) / len(outcomes)


def fit(users: list[Examples], steps: int = STEPS) -> Prior:
    """Adam with weight decay on the pinball loss."""
    users = [user for user in users if user.names]
    features, outcomes, finished = (np.concatenate(part) for part in list(zip(*users, strict=True))[1:])
    weights = np.concatenate([np.full(n := len(u.outcomes), max(n, 300) ** (USER_POWER - 1)) for u in users])
    means, deviations = features.mean(0), np.maximum(features.std(0), LEAST_DEVIATION)
    inputs, width = np.clip((features - means) / deviations, -REACH, REACH), len(means)

    chance = np.random.default_rng(0)
    hidden, hidden_bias = chance.normal(0, 0.5 / width**0.5, (width, UNITS)), np.zeros(UNITS)
    output, output_bias = (
        chance.normal(0, 0.1 / UNITS**0.5, (UNITS, len(LEVELS))),
        np.quantile(outcomes, LEVELS),
    )
    parameters = [hidden, hidden_bias, output, output_bias]
    momenta, variances = ([np.zeros_like(part) for part in parameters] for _ in range(2))
    for step, batch in enumerate(chance.choice(len(inputs), (steps, BATCH), p=weights / weights.sum())):
        given = inputs[batch] + NOISE * chance.standard_normal((BATCH, width), np.float32)
        units = np.maximum(given @ hidden + hidden_bias, 0)
        outer = _gradient(units @ output + output_bias, outcomes[batch], finished[batch])
        inner = (outer @ output.T) * (units > 0)
        gradients = [given.T @ inner, inner.sum(0), units.T @ outer, outer.sum(0)]
        rate = RATE * min(1, (step + 1) / 20) * (1 - step / steps)
        for part, gradient, momentum, variance in zip(parameters, gradients, momenta, variances, strict=True):
            momentum += 0.1 * (gradient - momentum)
            variance += 0.01 * (gradient**2 - variance)
            change = momentum / (np.sqrt(variance / (1 - 0.99 ** (step + 1))) + 1e-8)
            part -= rate * (change + (DECAY * part if part.ndim == 2 else 0))

    def layer(matrix: np.ndarray, bias: np.ndarray) -> list[list[float]]:
        return np.vstack([matrix, bias]).T.round(4).tolist()

    scales = zip(users[0].names, means.round(4).tolist(), deviations.round(4).tolist(), strict=True)
    named = {name: (mean, deviation) for name, mean, deviation in scales}
    return Prior(CREDIT, named, layer(hidden, hidden_bias), layer(output, output_bias))


def cross_validated(
    rows: list[dict[str, Any]], users: list[list[int]], learnt: list[Examples]
) -> Iterator[dict[str, Any]]:
    """Users are dealt into folds by size, so that no fold holds all the large ones."""
    ranked = sorted(range(len(users)), key=lambda user: -len(users[user]))
    for fold in range(min(FOLDS, len(users))):
        left_out = ranked[fold::FOLDS]
        prior = fit([each for user, each in enumerate(learnt) if user not in left_out])
        for user in left_out:
            yield from forecast_table.predictions(rows, users[user], prior)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("--cross-validate", type=Path, metavar="PREDICTIONS")
    arguments = parser.parse_args()
    rows = forecast_table.read(arguments.table)
    users = list(forecast_table.by_user(rows).values())
    learnt = [examples([forecast_table.trace(rows[number]) for number in numbers]) for numbers in users]
    if arguments.cross_validate:
        forecast_table.write(arguments.cross_validate, cross_validated(rows, users, learnt))
    else:
        FILE.write_bytes(msgspec.json.encode(fit(learnt)).replace(b"],", b"],\n") + b"\n")
    print(f"Wrote {arguments.cross_validate or FILE}")


if __name__ == "__main__":
    main()
