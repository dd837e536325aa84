"""What a user's earlier runs say: running means of how long runs like this one took, and their commands."""

from math import exp, log, log1p, log2, sqrt
from statistics import fmean
from typing import TypeVar

from msgspec import Struct

from runglass import limits
from runglass.facts.events import Prompt
from runglass.forecast import lognormal
from runglass.forecast.trace import Trace

Value = TypeVar("Value")

# The ways in which runs are alike. For each: how many runs' worth of trust "no different from the user's
# usual" has, and over how many runs its mean reaches back.
LIKENESSES = {
    "category": (6, 30),
    "size": (6, 30),
    "tone": (6, 30),
    "near": (2, 30),
    "same": (1, 10),
    "project": (6, 30),
    "session": (3, 30),
}
_STAGES = 8
# The usual log1p of a call's seconds, until the user's own calls say otherwise.
_CALL_LENGTHS = {"delegate": 4.3, "test": 2.3, "build": 2.0, "install": 2.0}
_QUICK_CALL = 0.7


def remember(entries: dict[str, Value], key: str, value: Value, most: int) -> None:
    """Keeps the entries that were written last."""
    entries.pop(key, None)
    entries[key] = value
    if len(entries) > most:
        del entries[next(iter(entries))]


def shape(prompt: Prompt) -> str:
    """Equal counts mostly mean the same prompt again, such as a slash command or "continue"."""
    return f"{prompt.chars} {prompt.words} {prompt.lines} {prompt.slash:d}"


def likenesses(trace: Trace) -> dict[str, str]:
    prompt, size = trace.prompt, log1p(trace.prompt.chars)
    return {
        "category": f"category {prompt.category}",
        "size": f"size {int(size * 1.2)} {prompt.slash:d}",
        "tone": f"tone {prompt.question:d} {prompt.slash:d}",
        "near": f"near {prompt.category} {round(size * 4)} {prompt.slash:d}",
        "same": f"same {shape(prompt)}",
        "project": f"project {trace.project}",
        "session": f"session {trace.session}",
    }


class Latest(Struct, array_like=True):
    """A session's latest run."""

    ended_at: int
    excess: float  # The logarithm of its length, less the user's usual.
    finished: bool
    works: list[str]  # Each kind of work that it did, the last one last.
    tasks_left: int


class History(Struct):
    means: dict[str, tuple[int, float]] = {}  # How many values each has seen, and their mean.
    sessions: dict[str, Latest] = {}
    commands: dict[str, list[float]] = {}

    def count(self, key: str) -> int:
        return self.means.get(key, (0, 0.0))[0]

    def mean(self, key: str, prior: float, weight: float) -> float:
        count, mean = self.means.get(key, (0, 0.0))
        return (count * mean + weight * prior) / (count + weight)

    @property
    def usual(self) -> float:
        return self.mean("length", lognormal.USUAL, lognormal.USUAL_WEIGHT)

    @property
    def spread(self) -> float:
        return sqrt(self.mean("variance", lognormal.SPREAD**2, lognormal.SPREAD_WEIGHT))

    def call_length(self, project: str, work: str) -> float:
        anywhere = self.mean(f"call {work}", _CALL_LENGTHS.get(work, _QUICK_CALL), 3)
        return self.mean(f"call {work} {project}", anywhere, 2)

    def left_after(self, work: str) -> float:
        """How much of a run is usually left after this kind of work, against the user's usual length."""
        return self.mean(f"after {work}", 0, 5)

    def left_after_pair(self, before: str, work: str) -> float:
        """What it adds to `left_after` to know the call before, too."""
        single = self.left_after(work)
        return self.mean(f"after {before} {work}", single, 5) - single

    def left_at(self, elapsed_s: float) -> float:
        """How much more than most people's is left of this user's runs at about this time."""
        return self.mean(f"stage {min(int(log2(1 + elapsed_s / 10)), _STAGES - 1)}", 0, 6)

    def learn(self, trace: Trace) -> None:
        ending, usual = trace.ending, self.usual
        for command, seconds in ending.commands:
            if seconds >= limits.SLOW_COMMAND_S or command in self.commands:
                latest = [*self.commands.get(command, ()), seconds][-limits.COMMAND_RUNS :]
                remember(self.commands, command, latest, limits.MAX_REMEMBERED_COMMANDS)
        length = log(max(ending.duration_s, 1))
        if not ending.finished:
            alike = self.mean(likenesses(trace)["near"], 0, LIKENESSES["near"][0])
            length = lognormal.beyond(usual + alike, self.spread, length)
        works = list(dict.fromkeys(step.work for step in reversed(trace.steps) if step.work))[::-1]
        done, total = next((step.plan for step in reversed(trace.steps) if step.kind == "plan"), (0, 0))
        last = Latest(
            ending.at, length - usual if ending.telling else 0, ending.finished, works, total - done
        )
        remember(self.sessions, trace.session, last, limits.MAX_REMEMBERED_SESSIONS)
        if ending.telling:
            self._learn_length(trace, length, usual)
            self._learn_steps(trace, exp(length), usual)

    def _add(self, key: str, value: float, reach: int) -> None:
        """A plain mean of the first `reach` values. After that, old ones fade."""
        count, mean = self.means.get(key, (0, 0.0))
        count = min(count + 1, reach)
        remember(self.means, key, (count, mean + (value - mean) / count), limits.MAX_REMEMBERED)

    def _learn_length(self, trace: Trace, length: float, usual: float) -> None:
        for name, key in likenesses(trace).items():
            self._add(key, length - usual, LIKENESSES[name][1])
        self._add("length", length, 200)
        if trace.ending.finished:  # An expected length lies nearer the middle than real ones do.
            self._add("variance", (length - usual) ** 2, 200)
        self._add("recent", length, 8)
        for stage in range(1, _STAGES):
            middle_s = 10 * (2 ** (stage + 0.5) - 1)
            if middle_s < trace.ending.duration_s:
                self._add(f"stage {stage}", log1p(exp(length) - middle_s) - (3.7 + 0.3 * stage), 60)

    def _learn_steps(self, trace: Trace, duration_s: float, usual: float) -> None:
        starts: dict[str, float] = {}
        left: dict[str, list[float]] = {}
        before = ""
        for step in trace.steps:
            if step.kind == "start":
                starts[step.call] = step.t
                for key in (f"after {step.work}", f"after {before} {step.work}"):
                    left.setdefault(key, []).append(log1p(max(duration_s - step.t, 0)))
                before = step.work
            elif step.kind == "end":
                length = log1p(step.t - starts.pop(step.call, step.t))
                self._add(f"call {step.work}", length, 40)
                self._add(f"call {step.work} {trace.project}", length, 15)
        for key, values in left.items():
            self._add(key, fmean(values) - usual, 40)
