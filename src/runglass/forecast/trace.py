"""A run as the forecaster sees it: its main thread's steps, on a clock that stops while it waits."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise, zip_longest
from math import inf
from operator import itemgetter
from typing import Literal, NamedTuple

from msgspec.structs import replace

from runglass import limits
from runglass.facts.events import Prompt
from runglass.facts.model import ToolCall
from runglass.runs.model import Run, RunFacts
from runglass.runs.plan import progress

# Stands in where no witness saw the prompt. An empty one would look like nothing in the training data.
_ORDINARY_PROMPT = Prompt(chars=80, words=14, lines=1)
_time = itemgetter(0)


class Step(NamedTuple):
    t: float  # Active seconds since the run's start.
    kind: Literal["start", "end", "plan"]
    call: str = ""
    work: str = ""  # The call's action, or for a shell command its class.
    command: str | None = None  # The command's keyed hash.
    failed: bool = False
    plan: tuple[int, int] = (0, 0)  # Tasks done, and tasks in all.


class Ending(NamedTuple):
    """What is known only afterwards. Learning and scoring use it; a forecast never does."""

    at: int
    duration_s: float
    finished: bool  # Otherwise the run is censored: it would have taken at least `duration_s`.
    telling: bool  # Its duration says something about the task: no failure, lost end or hidden wait.
    commands: list[tuple[str, float]]  # Each command that ran to its end, and its seconds.


_NOT_OVER = Ending(0, 0, False, False, [])


class Trace(NamedTuple):
    session: str
    project: str
    started_at: int
    prompt: Prompt
    context_tokens: int | None  # As the session's run before it left them.
    steps: list[Step]
    ending: Ending


class ActiveClock:
    """Gives the seconds for which a run had been active by some time: not waiting, asleep or silent."""

    def __init__(self, facts: RunFacts) -> None:
        pauses = [(w.started_at, inf if w.ended_at is None else w.ended_at) for w in facts.run.waits]
        pauses += facts.run.pauses
        # Each stretch of activity: its start, its end, and the active milliseconds before it.
        self._stretches: list[tuple[float, float, float]] = []
        since, active = float(facts.run.started_at), 0.0
        for start, end in [*sorted(pauses), (inf, inf)]:
            if start > since:
                self._stretches.append((since, start, active))
                active += start - since
            since = max(since, end)

    def __call__(self, at: int) -> float:
        place = bisect_right(self._stretches, (at, inf, inf))
        if not place:
            return 0.0
        since, until, active = self._stretches[place - 1]
        return (active + min(at, until) - since) / 1000

    def agrees_until(self, other: "ActiveClock") -> float:
        """The time up to which both give the same."""
        for mine, theirs in zip_longest(self._stretches, other._stretches, fillvalue=(inf, inf, inf)):
            if mine != theirs:
                return min(mine[1], theirs[1]) if mine[0] == theirs[0] else min(mine[0], theirs[0])
        return inf


def _work(call: ToolCall) -> str:
    if call.action == "shell" and call.command_class and call.command_class != "other":
        return call.command_class
    return call.action or "other"


def _steps(facts: RunFacts, previous: Run | None, clock: ActiveClock) -> Iterator[tuple[int, Step]]:
    stops = {
        event.subagent or event.task: event.at
        for event in reversed(facts.events)
        if event.kind in ("subagent_stop", "failure") or event.detail == "report"
    }
    for call in facts.tools:
        if call.subagent is None:
            work, ended_at = _work(call), call.ended_at
            yield call.at, Step(clock(call.at), "start", call.key, work, call.command)
            # A subagent in the background is open work, though the call that started it returns at once.
            if work == "delegate" and call.background and call.child and ended_at is not None:
                ended_at = max(ended_at, stops[call.child]) if call.child in stops else None
            if ended_at is not None:
                at = max(ended_at, call.at)
                yield at, Step(clock(at), "end", call.key, work, call.command, bool(call.failed))
    ended = sorted((call for call in facts.tools if call.ended_at), key=lambda call: call.ended_at or 0)
    for call, done, total in progress(ended, dict(previous.tasks) if previous else {}):
        at = call.ended_at or call.at
        yield at, Step(clock(at), "plan", plan=(done, total))


def _ending(facts: RunFacts, clock: ActiveClock) -> Ending:
    run = facts.run
    at = run.last_at if run.ended_at is None else run.ended_at
    duration_s = clock(at)
    telling = run.state in ("finished", "cancelled") and duration_s >= limits.MIN_LEARNT_RUN_S
    if run.pauses:  # Nothing says how much of a pause the task needed.
        telling = False
    if telling and not run.hook and duration_s > limits.SILENCE_S:
        signs = [run.started_at, at, *(request.at for request in facts.requests)]
        signs += [moment for call in facts.tools for moment in (call.at, call.ended_at or call.at)]
        telling = all(b - a <= limits.SILENCE_S for a, b in pairwise(sorted(map(clock, signs))))
    commands = [
        (call.command, call.duration_ms / 1000 if call.duration_ms else clock(call.ended_at) - clock(call.at))
        for call in facts.tools
        if call.command and call.ended_at and not (call.interrupted or call.background)
    ]
    return Ending(at, duration_s, run.state == "finished", telling, commands)


def _trace(run: Run, project: str | None, previous: Run | None, steps: list[Step], ending: Ending) -> Trace:
    context = previous.context_tokens if previous else None
    prompt = run.prompt or _ORDINARY_PROMPT
    return Trace(run.session_id, project or "", run.started_at, prompt, context, steps, ending)


def trace_of(facts: RunFacts, project: str | None, previous: Run | None = None) -> Trace:
    """`previous` is the session's run before this one, whose context and task list it inherits."""
    clock = ActiveClock(facts)
    steps = [step for _, step in sorted(_steps(facts, previous, clock), key=_time)]
    return _trace(facts.run, project, previous, steps, _ending(facts, clock))


class Tracer:
    """Does as `trace_of` for a run that goes on, and makes only the steps again that can have changed."""

    def __init__(self, facts: RunFacts) -> None:
        self.clock = ActiveClock(facts)
        self._tasks: dict[str, bool] = {}
        self._times: list[int] = []
        self._steps: list[Step] = []

    def trace(self, facts: RunFacts, project: str | None, previous: Run | None, changed_at: int) -> Trace:
        """The session's facts before `changed_at` are as before. A prompt can claim work just before it."""
        clock, tasks = ActiveClock(facts), previous.tasks if previous else {}
        since = min(changed_at - limits.LATE_HOOK_MS, clock.agrees_until(self.clock))
        since = since if self._steps and tasks == self._tasks else 0
        calls = [
            call
            for call in facts.tools
            if (call.ended_at or call.at) >= since
            or call.background
            or call.task
            or call.plan_total is not None
        ]
        steps = _steps(replace(facts, tools=calls), previous, clock)
        fresh, kept = (
            sorted((each for each in steps if each[0] >= since), key=_time),
            bisect_left(self._times, since),
        )
        self._times[kept:] = [at for at, _ in fresh]
        self._steps = self._steps[:kept] + [step for _, step in fresh]
        self.clock, self._tasks = clock, tasks
        return _trace(facts.run, project, previous, self._steps, _NOT_OVER)
