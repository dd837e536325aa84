"""Follows one running run. Its quantiles are new at every call; the words that people read hold still.

The words change only at fixed moments of the run's own clock, and only when the forecast has moved well
away from them. So they depend on the run alone, and every process shows the same ones.
"""

from copy import copy
from math import expm1, log, log1p

from runglass import limits
from runglass.forecast.forecaster import Forecaster
from runglass.forecast.outlook import Forecast, outlook, range_text
from runglass.forecast.trace import Trace
from runglass.runs.work import twin_of

# The weight of one look, so that a passing swing does not move the words.
_HEED = 0.4


class _Course:
    """The looks at a run up to some moment."""

    def __init__(self, forecaster: Forecaster, trace: Trace) -> None:
        self.forecaster, self.moments = forecaster, forecaster.follow(trace)
        first = forecaster.quantiles(self.moments, 0)
        self.overdue_s = max(limits.OVERDUE_AFTER_S, limits.OVERDUE_FACTOR * first[-1])
        self.looked_s = 0.0
        self.smooth = self.shown = [log1p(seconds) for seconds in first]

    def __copy__(self) -> "_Course":
        twin = twin_of(self)
        twin.moments = copy(self.moments)
        twin.moments.progress = twin_of(self.moments.progress)
        return twin

    def takes(self, trace: Trace) -> bool:
        """Goes on with the run's new facts, unless they change what it has seen."""
        known, taken = self.moments.trace, self.moments.progress.taken
        later = all(step.t > self.looked_s for step in trace.steps[taken : taken + 1])
        if not (later and trace[:5] == known[:5] and trace.steps[:taken] == known.steps[:taken]):
            return False
        self.moments.trace = trace
        return True

    def go(self, elapsed_s: float) -> None:
        while (due_s := _next_look(self.looked_s)) <= elapsed_s:
            self._look(due_s)
        self.moments.progress.advance(self.moments.trace.steps, elapsed_s)

    def _look(self, elapsed_s: float) -> None:
        self.looked_s = elapsed_s
        fresh = [log1p(seconds) for seconds in self.forecaster.quantiles(self.moments, elapsed_s)]
        self.smooth = [old + _HEED * (new - old) for old, new in zip(self.smooth, fresh, strict=True)]
        drift = max(abs(self.smooth[level] - self.shown[level]) for level in (1, 2, 3))
        if drift > log(limits.SHOWN_SLACK):
            self.shown = self.smooth = fresh


class Follower:
    def __init__(self, forecaster: Forecaster, trace: Trace) -> None:
        self.forecaster = forecaster
        self._earlier = _Course(forecaster, trace)  # It lags behind, for when the past changes.
        self._course = copy(self._earlier)

    def update(self, trace: Trace) -> None:
        """Takes the run with more facts. A second witness often moves its latest steps a little."""
        if not self._course.takes(trace):
            if not self._earlier.takes(trace):
                self._earlier = _Course(self.forecaster, trace)
            self._start_before(
                min(self._course.moments.progress.last_t, trace.steps[-1].t if trace.steps else 0)
            )

    def _start_before(self, elapsed_s: float) -> None:
        self._earlier.go(elapsed_s - limits.WITNESS_SKEW_MS / 1000)
        self._course = copy(self._earlier)

    def at(self, elapsed_s: float) -> Forecast:
        if not self._course.looked_s and self._earlier.takes(self._course.moments.trace):
            self._start_before(elapsed_s)  # A long past is then gone through once, for both.
        course = self._course
        course.go(elapsed_s)
        p10, p25, p50, p75, p90 = (round(s, 1) for s in self.forecaster.quantiles(course.moments, elapsed_s))
        shown = [expm1(quantile) for quantile in course.shown]
        words = outlook(shown), range_text(shown[1], shown[3])
        return Forecast(p10, p25, p50, p75, p90, *words, overdue=elapsed_s > course.overdue_s)


def _next_look(looked_s: float) -> float:
    return looked_s + max(limits.SHOWN_FOR_S, limits.SHOWN_FOR_SHARE * looked_s)
