"""Plays a user's runs back in order, and scores what would have been forecast beside a simple baseline."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from heapq import heappop, heappush
from math import exp, log, log1p, sqrt
from statistics import fmean, median

from msgspec import Struct

from runglass import limits
from runglass.forecast import lognormal
from runglass.forecast.forecaster import Forecaster, checkpoints
from runglass.forecast.prior import LEVELS, Prior
from runglass.forecast.trace import Trace

# The seconds that really remained, and the quantiles that were forecast.
Point = tuple[float, Sequence[float]]


def in_order(traces: Sequence[Trace], *learners: Callable[[Trace], None]) -> Iterator[int]:
    """Yields each run's index as it starts. The learners have had just the runs that ended before then."""
    going: list[tuple[int, int]] = []
    for index in sorted(range(len(traces)), key=lambda index: traces[index].started_at):
        while going and going[0][0] < traces[index].started_at:
            ended = traces[heappop(going)[1]]
            for learn in learners:
                learn(ended)
        yield index
        heappush(going, (traces[index].ending.at, index))


class Baseline:
    """A log-normal of the user's finished runs, shifted by prompt category and given the elapsed time."""

    _CATEGORY_WEIGHT = 10

    def __init__(self) -> None:
        self.counts: Counter[str | None] = Counter()  # By category, and under None for all.
        self.sums: dict[str | None, float] = {None: 0.0}
        self.squares = 0.0

    def learn(self, trace: Trace) -> None:
        if trace.ending.finished and trace.ending.telling:
            length = log(trace.ending.duration_s)
            self.squares += length**2
            for key in (None, trace.prompt.category):
                self.counts[key] += 1
                self.sums[key] = self.sums.get(key, 0.0) + length

    def _mean(self, key: str | None, prior: float, weight: float) -> float:
        return (self.sums.get(key, 0.0) + weight * prior) / (self.counts[key] + weight)

    def quantiles(self, trace: Trace, elapsed_s: float) -> list[float]:
        runs, usual = self.counts[None], self._mean(None, lognormal.USUAL, lognormal.USUAL_WEIGHT)
        scatter = self.squares - 2 * usual * self.sums[None] + runs * usual**2
        weight = lognormal.SPREAD_WEIGHT
        spread = sqrt((scatter + weight * lognormal.SPREAD**2) / (runs + weight))
        centre = self._mean(trace.prompt.category, usual, self._CATEGORY_WEIGHT)
        return [lognormal.remaining_s(centre, spread, elapsed_s, level) for level in LEVELS]


class Score(Struct):
    loss: float  # Pinball, on log1p of seconds.
    coverage_50: float
    coverage_80: float
    error_factor: float  # Half of the medians are off by less than this factor.
    width_50: float  # The top of the typical range over its bottom.
    width_80: float


def score(points: Sequence[Point]) -> Score:
    logs = [(log1p(actual), [log1p(quantile) for quantile in quantiles]) for actual, quantiles in points]
    misses = ((level, y - q) for y, qs in logs for level, q in zip(LEVELS, qs, strict=True))
    return Score(
        loss=fmean(miss * (level - (miss < 0)) for level, miss in misses),
        coverage_50=fmean(qs[1] <= y <= qs[3] for y, qs in logs),
        coverage_80=fmean(qs[0] <= y <= qs[4] for y, qs in logs),
        error_factor=exp(median(abs(y - qs[2]) for y, qs in logs)),
        width_50=exp(median(qs[3] - qs[1] for _, qs in logs)),
        width_80=exp(median(qs[4] - qs[0] for _, qs in logs)),
    )


class Evaluation(Struct):
    """The scores are None where there are too few runs for them to mean anything."""

    runs: int  # Finished runs, which are scored.
    other_runs: int  # Cut short, or with a silence that may have been a wait.
    needed_runs: int = limits.MIN_EVALUATED_RUNS
    points: int = 0
    forecast: Score | None = None
    baseline: Score | None = None
    gain: float | None = None  # The share by which the forecast's loss is below the baseline's.


def evaluate(traces: Sequence[Trace], prior: Prior) -> Evaluation:
    scored = {index for index, trace in enumerate(traces) if trace.ending.finished and trace.ending.telling}
    result = Evaluation(len(scored), len(traces) - len(scored))
    if result.runs < result.needed_runs:
        return result
    forecaster, baseline = Forecaster(prior), Baseline()
    ours: list[Point] = []
    theirs: list[Point] = []
    for index in in_order(traces, forecaster.learn, baseline.learn):
        if index in scored:
            trace = traces[index]
            times = checkpoints(trace.ending.duration_s)
            for elapsed_s, quantiles in zip(times, forecaster.at_checkpoints(trace), strict=True):
                left_s = trace.ending.duration_s - elapsed_s
                ours.append((left_s, quantiles))
                theirs.append((left_s, baseline.quantiles(trace, elapsed_s)))
    result.points, result.forecast, result.baseline = len(ours), score(ours), score(theirs)
    result.gain = 1 - result.forecast.loss / result.baseline.loss
    return result
