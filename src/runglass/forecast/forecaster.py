"""One user's forecaster: the prior, read through their history, corrected by their outcomes."""

from math import expm1, log1p

from msgspec import Struct, field

from runglass import limits
from runglass.forecast import features
from runglass.forecast.calibration import Calibration, Guess
from runglass.forecast.history import History, shape
from runglass.forecast.prior import LEVELS, Prior
from runglass.forecast.progress import Progress
from runglass.forecast.trace import Trace

# Raised whenever what was learnt would mean something else to this code, so that it is learnt again.
RULES = 1
# The moments of a run, in active seconds, at which forecasts are scored and learnt from.
CHECKPOINTS = (0, 15, 30, 60, 120, 240, 480, 960)

_LEAST, _MOST = log1p(0.5), log1p(limits.MAX_FORECAST_S)
_LAST_REPLY_S = 3  # After its last command, an agent still has to say so.


def checkpoints(duration_s: float) -> list[int]:
    return [elapsed_s for elapsed_s in CHECKPOINTS if elapsed_s < duration_s]


class Learnt(Struct):
    """All that is kept of a user: numbers under project names, session ids and keyed hashes."""

    history: History = field(default_factory=History)
    calibration: Calibration = field(default_factory=Calibration)


class Moments:
    """One run's features at later and later moments."""

    def __init__(self, trace: Trace, history: History) -> None:
        self.trace, self.history, self.progress = trace, history, Progress()
        self._start = features.at_start(trace, history)

    def at(self, elapsed_s: float) -> features.Features:
        if elapsed_s < self.progress.last_t:
            self.progress = Progress()
        self.progress.advance(self.trace.steps, elapsed_s)
        return features.at_moment(self._start, self.trace, self.progress, self.history, elapsed_s)


class Forecaster:
    def __init__(self, prior: Prior, learnt: Learnt | None = None) -> None:
        self.prior, self.learnt = prior, learnt or Learnt()
        self._latest: tuple[Trace, list[Guess]] | None = None

    def follow(self, trace: Trace) -> Moments:
        return Moments(trace, self.learnt.history)

    def quantiles(self, moments: Moments, elapsed_s: float) -> list[float]:
        """Seconds that remain, at `LEVELS`."""
        return [expm1(quantile) for quantile in self._guess(moments, elapsed_s).quantiles]

    def at_checkpoints(self, trace: Trace) -> list[list[float]]:
        """`quantiles` at each checkpoint of a run that has ended."""
        return [[expm1(quantile) for quantile in guess.quantiles] for guess in self._guesses(trace)]

    def learn(self, trace: Trace) -> None:
        """Takes a run that has ended. It is judged before it joins the history, as a new run would be."""
        ending = trace.ending
        if ending.telling:
            outcomes = [log1p(ending.duration_s - elapsed_s) for elapsed_s in checkpoints(ending.duration_s)]
            self.learnt.calibration.learn(self._guesses(trace), outcomes, ending.finished)
        self.learnt.history.learn(trace)
        self._latest = None

    def _guesses(self, trace: Trace) -> list[Guess]:
        """Kept until something is learnt: a replay scores a run, and mostly learns from that run next."""
        if self._latest is None or self._latest[0] is not trace:
            moments = self.follow(trace)
            self._latest = trace, [self._guess(moments, at) for at in checkpoints(trace.ending.duration_s)]
        return self._latest[1]

    def _guess(self, moments: Moments, elapsed_s: float) -> Guess:
        inputs = self.prior.inputs(moments.at(elapsed_s))
        repeat = f"{shape(moments.trace.prompt)} {(elapsed_s >= 10) + (elapsed_s >= 50)}"
        quantiles = self.learnt.calibration.applied(self.prior.quantiles(inputs), inputs, repeat)
        floored = zip(sorted(quantiles), _floors(moments, elapsed_s), strict=True)
        return Guess(inputs, repeat, [min(max(quantile, floor), _MOST) for quantile, floor in floored])


def _floors(moments: Moments, elapsed_s: float) -> list[float]:
    """A run cannot end before its command does, and what that command takes may be well known."""
    floors = [_LEAST] * len(LEVELS)
    for step in moments.progress.open.values():
        times = features.command_times(step, moments.progress, moments.history)
        if left := sorted(rest for seconds in times if (rest := step.t + seconds - elapsed_s) > 0):
            own = [log1p(left[int(level * len(left))] + _LAST_REPLY_S) for level in LEVELS]
            floors = list(map(max, floors, own))
    return floors
