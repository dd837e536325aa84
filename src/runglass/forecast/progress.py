"""How far a run has got: its steps so far, summed so that each one costs the same however long the run is."""

from collections import Counter, deque
from math import log1p

from runglass import limits
from runglass.forecast.trace import Step

# Calls that start closer together than this came in one reply of the model.
_ONE_REPLY_S = 0.7
_LATEST_CALLS = 16


class Progress:
    def __init__(self) -> None:
        self.taken = 0  # Steps.
        self.last_t = 0.0
        self.open: dict[str, Step] = {}
        self.calls: Counter[str] = Counter()
        self.latest: deque[Step] = deque(maxlen=_LATEST_CALLS)
        self.first_work = self.last_work = self.work_before = ""
        self.streak = 0  # Calls in a row of the last kind.
        self.since_edit: set[str] = set()
        self.last_call_s = 0.0
        self.last_failed = False
        self.last_edit_t: float | None = None
        self.failures = 0
        self.busy_s = 0.0
        self.commands: dict[str, list[float]] = {}
        # The model's replies, the calls in its latest one, and log1p of the seconds that it thought for.
        self.replies = 0
        self.batch = 0
        self.thought = self.first_thought = self.last_thought = self.longest_thought = 0.0
        # The plan as it was first seen, and as it last changed.
        self.first_plan: Step | None = None
        self.plan: Step | None = None

    def advance(self, steps: list[Step], elapsed_s: float) -> None:
        """Takes the steps up to `elapsed_s`. This is the only way by which steps reach a forecast."""
        while self.taken < len(steps) and (step := steps[self.taken]).t <= elapsed_s:
            if step.kind == "start":
                self._start(step)
            elif step.kind == "end":
                self._end(step)
            elif not step.plan[1]:
                self.first_plan = self.plan = None
            elif self.plan is None or step.plan != self.plan.plan:
                self.first_plan, self.plan = self.first_plan or step, step
            self.taken += 1
            self.last_t = step.t

    def _start(self, step: Step) -> None:
        if not self.open and (step.t - self.last_t > _ONE_REPLY_S or not self.replies):
            self.last_thought = log1p(step.t - self.last_t)
            self.first_thought = self.first_thought if self.replies else self.last_thought
            self.longest_thought = max(self.longest_thought, self.last_thought)
            self.thought += self.last_thought
            self.replies, self.batch = self.replies + 1, 0
        self.open[step.call] = step
        if len(self.open) > limits.MAX_OPEN_CALLS:  # Their ends were lost.
            del self.open[next(iter(self.open))]
        self.calls[step.work] += 1
        self.batch += 1
        self.latest.append(step)
        self.streak = self.streak + 1 if step.work == self.last_work else 1
        self.first_work = self.first_work or step.work
        self.work_before, self.last_work = self.last_work, step.work
        if step.work == "edit":
            self.last_edit_t, self.since_edit = step.t, set()
        elif self.last_edit_t is not None:
            self.since_edit.add(step.work)

    def _end(self, step: Step) -> None:
        self.last_call_s = step.t - self.open.pop(step.call, step).t
        self.busy_s += self.last_call_s
        self.last_failed = step.failed
        self.failures += step.failed
        if step.command:
            earlier = self.commands.get(step.command, [])
            self.commands[step.command] = [*earlier, self.last_call_s][-limits.COMMAND_RUNS :]
