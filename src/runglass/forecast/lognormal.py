"""Run lengths are roughly log-normal. The baseline rests on that alone, and the forecast starts from it."""

from math import exp, log
from statistics import NormalDist

# The mean and deviation of the logarithm of a run's seconds, for a user of whom nothing is known.
USUAL = 4.2
SPREAD = 1.25
# How many runs' worth of trust those two have.
USUAL_WEIGHT = 5
SPREAD_WEIGHT = 10

_NORMAL = NormalDist()
_FAR = 5  # Deviations. The tail beyond is too thin for floating point.


def remaining_s(centre: float, spread: float, elapsed_s: float, level: float) -> float:
    """That quantile of the time that is left, for a run known to have lasted `elapsed_s`."""
    past = _NORMAL.cdf((log(elapsed_s) - centre) / spread) if elapsed_s > 0 else 0.0
    total = centre + spread * _NORMAL.inv_cdf(min(past + (1 - past) * level, 1 - 1e-12))
    return max(exp(total) - elapsed_s, 0.0)


def beyond(centre: float, spread: float, reached: float) -> float:
    """The expected logarithm of a length whose logarithm is known only to be above `reached`."""
    z = min((reached - centre) / spread, _FAR)
    return max(reached, centre + spread * _NORMAL.pdf(z) / (1 - _NORMAL.cdf(z)))
