"""Follows one running run. Its quantiles are new at every call; the words that people read hold still.

The words change only at fixed moments of the run's own clock, and only when the forecast has moved well
away from them. So they depend on the run alone, and every process shows the same ones.
"""

from math import expm1, log, log1p

from runglass import limits
from runglass.forecast.forecaster import Forecaster
from runglass.forecast.outlook import Forecast, outlook, range_text
from runglass.forecast.trace import Trace

# The weight of one look, so that a passing swing does not move the words.
_HEED = 0.4


class Follower:
    def __init__(self, forecaster: Forecaster, trace: Trace) -> None:
        self.forecaster = forecaster
        self._begin(trace)

    def _begin(self, trace: Trace) -> None:
        self._moments = self.forecaster.follow(trace)
        first = self.forecaster.quantiles(self._moments, 0)
        self._overdue_s = max(limits.OVERDUE_AFTER_S, limits.OVERDUE_FACTOR * first[-1])
        self._looked_s = 0.0
        self._smooth = self._shown = [log1p(seconds) for seconds in first]

    def update(self, trace: Trace) -> None:
        """Takes the run with more facts. Only one that changes its past makes it start again."""
        known, taken = self._moments.trace, self._moments.progress.taken
        later = taken == len(trace.steps) or (
            taken < len(trace.steps) and trace.steps[taken].t > self._looked_s
        )
        if later and trace[:5] == known[:5] and trace.steps[:taken] == known.steps[:taken]:
            self._moments.trace = trace
        else:
            self._begin(trace)

    def at(self, elapsed_s: float) -> Forecast:
        while (due_s := _next_look(self._looked_s)) <= elapsed_s:
            self._look(due_s)
        p10, p25, p50, p75, p90 = (round(s, 1) for s in self.forecaster.quantiles(self._moments, elapsed_s))
        shown = [expm1(quantile) for quantile in self._shown]
        words = outlook(shown), range_text(shown[1], shown[3])
        return Forecast(p10, p25, p50, p75, p90, *words, overdue=elapsed_s > self._overdue_s)

    def _look(self, elapsed_s: float) -> None:
        self._looked_s = elapsed_s
        fresh = [log1p(seconds) for seconds in self.forecaster.quantiles(self._moments, elapsed_s)]
        self._smooth = [old + _HEED * (new - old) for old, new in zip(self._smooth, fresh, strict=True)]
        drift = max(abs(self._smooth[level] - self._shown[level]) for level in (1, 2, 3))
        if drift > log(limits.SHOWN_SLACK):
            self._shown = self._smooth = fresh


def _next_look(looked_s: float) -> float:
    return looked_s + max(limits.SHOWN_FOR_S, limits.SHOWN_FOR_SHARE * looked_s)
