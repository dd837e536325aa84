"""How long a forecast takes, in the process that makes it.

A forecaster first learns made-up runs until its history is as large as a user's gets. It then follows one
more run second by second, as the collector does, and each tick is timed: taking in the new steps, the
features, the prior, the calibration and the words. That is done for a short run and for a very long one.
For accuracy, see `forecast.py` and `forecast_report.py`.
"""

import random
import time
from statistics import median

from harness import figure, p95, parser

from runglass import limits
from runglass.facts.events import Prompt
from runglass.forecast.forecaster import Forecaster
from runglass.forecast.prior import shipped
from runglass.forecast.steady import Follower
from runglass.forecast.trace import Ending, Step, Trace

TARGET_MS = 1
WORKS = ("read", "read", "search", "edit", "edit", "shell", "test", "git")
CALL_EVERY_S = 6


def made_up(number: int, seconds: int, chance: random.Random) -> Trace:
    steps, commands = [], []
    for t in range(3, seconds - CALL_EVERY_S, CALL_EVERY_S):
        work = chance.choice(WORKS)
        command = f"suite {chance.randrange(20)}" if work == "test" else None
        steps += [Step(t, "start", str(t), work, command), Step(t + 3, "end", str(t), work, command)]
        commands += [(command, 3.0)] if command else []
    chars, at = chance.randrange(5, 2000), number * 3_600_000
    prompt = Prompt("fix", chars=chars, words=chars // 6, lines=1)
    ending = Ending(at + 1000 * seconds, seconds, True, True, commands)
    return Trace(f"session {number // 5}", f"project {number % 7}", at, prompt, 60_000, steps, ending)


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    chance, forecaster = random.Random(0), Forecaster(shipped())
    count = limits.MAX_LEARNT_RUNS * (1 if quick else 10)
    history = [made_up(number, 5 + int(chance.lognormvariate(4.2, 1.2)), chance) for number in range(count)]
    start = time.perf_counter()
    for trace in history:
        forecaster.learn(trace)
    figure("Learning one ended run, mean", 1000 * (time.perf_counter() - start) / count, "ms")

    for minutes in (10, 30 if quick else 360):
        follower, times = Follower(forecaster, made_up(count, 60 * minutes, chance)), []
        for second in range(60 * minutes):
            start = time.perf_counter()
            follower.at(second)
            times.append(1000 * (time.perf_counter() - start))
        for name, value in (("median", median(times)), ("p95", p95(times))):
            figure(f"A forecast in a run of {minutes} minutes, {name}", value, "ms", "target", TARGET_MS)


if __name__ == "__main__":
    main()
