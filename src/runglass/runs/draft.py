"""A run while the state machine still gathers its facts, and how its signs of ending are weighed."""

from typing import NamedTuple

from runglass import limits
from runglass.facts.events import Event, Prompt
from runglass.facts.model import ToolCall
from runglass.runs.model import Sign, State, Wait
from runglass.runs.work import Work

# Of two signs for one turn the heavier holds. Those that are not listed only show that work has ceased.
_WEIGHT: dict[Sign | None, int] = {"unsure": 1, "stop": 2, "failure": 3, "interrupt": 4}
_OUTCOME: dict[Sign | None, State] = {
    "stop": "finished",
    "failure": "failed",
    "unsure": "unknown",
    "silence": "unknown",
}


class Asked(NamedTuple):
    """What has come of a run's first so many requests for its user."""

    taken: int = 0
    waits: tuple[Wait, ...] = ()


class Draft:
    """It works until it has a `sign`. Then it is over, unless subagents hold it open."""

    def __init__(self, seed: str, at: int, beside: bool) -> None:
        self.seed = seed  # What its id is made from.
        self.started_at = at
        self.beside = beside
        self.prompt: Prompt | None = None
        self.prompt_ids: list[str] = []
        self.prompted: set[tuple[bool, str | None]] = set()  # The witness and id of each prompt.
        self.borrowed_id = False  # It began under the id of an earlier turn.
        self.events: list[Event] = []
        self.work = Work(at)
        self.asked = Asked()  # Only as far as no later fact can change it.

        self.acted_at = at  # The latest activity, but for the ends of tool calls.
        self.worked_at = 0  # The latest work of the main thread.
        self.alive_at = 0  # The latest proof that silence means nothing.
        self.answered_at: int | None = None  # An answer that may have been the last.

        self.sign: Sign | None = None
        self.signed_at = at
        self.ended_at = at
        self.settled = False
        self.held = False
        self.counted: int | None = None  # How many subagents were at work, by the turn's stop.
        self.at_work: dict[str, bool] = {}  # Subagents, and whether a hook will report their end.
        self.stopped: dict[str, int] = {}

    @property
    def open(self) -> bool:
        return self.sign is None or self.held

    @property
    def outcome(self) -> State:
        return _OUTCOME.get(self.sign, "cancelled")

    @property
    def hook(self) -> bool:
        return self.work.hook or any(event.hook for event in self.events)

    def last_activity(self, until: int = limits.MAX_TIME_MS) -> int:
        ends = [call.ended_at or 0 for call in self.work.recent()]
        return max([self.acted_at, *(end for end in ends if end <= until)])

    def open_calls(self, at: int = limits.MAX_TIME_MS) -> list[ToolCall]:
        """The calls that are going at a time. A refused call has no end, but its thread moves on."""
        recent = self.work.recent()
        moved_on = {call.subagent: call.at for call in recent if (call.ended_at or at + 1) <= at}
        return [
            call
            for call in recent
            if (call.ended_at is None or call.ended_at > at)
            and call.at >= moved_on.get(call.subagent, 0) - limits.END_SKEW_MS
            and (call.subagent in self.at_work if call.subagent else self.sign is None)
        ]

    def lapse(self, waiting: bool = False) -> tuple[int, State]:
        """When silence ends this open run, and as what."""
        last = self.last_activity()
        if self.held and self.stopped and not self.at_work:
            return last + limits.FOLLOW_UP_MS, "finished"
        if self._answered():
            return last + limits.QUIET_MS, "finished"
        patience = limits.SILENT_MS
        if waiting or self.open_calls():
            patience = limits.SILENT_STEP_MS if self.hook else limits.SILENT_STEP_UNHOOKED_MS
        return max(last, self.alive_at) + patience, "unknown"

    def _answered(self) -> bool:
        return self.sign is None and (self.answered_at or -1) >= self.worked_at and not self.hook

    def resume(self) -> None:
        self.sign = self.counted = self.answered_at = None
        self.held = self.settled = False

    def end(self, sign: Sign, at: int, hook: bool = False) -> None:
        """Weighs a witness's word on how the turn ended against what is known."""
        if self.sign is None or (sign == "stop" and self.worked_at > self.signed_at):
            self.resume()
        elif sign == self.sign:
            self.settled |= hook
            return
        elif _WEIGHT[sign] < _WEIGHT.get(self.sign, 0) or not self._disputable(at):
            return
        self.sign, self.held, self.settled = sign, False, hook and sign != "unsure"
        self.signed_at = self.ended_at = self.acted_at = at

    def _disputable(self, at: int) -> bool:
        weak = _WEIGHT.get(self.sign, 0) < _WEIGHT["stop"]
        return weak or self.held or at - self.signed_at <= limits.END_SKEW_MS

    def cease(self, sign: Sign, at: int) -> None:
        """Ends it at its last activity, for a sign that says only that it works no more."""
        if self._answered() or (self.held and self.stopped and not self.at_work):
            sign = "stop"
        self.sign, self.held, self.settled = sign, False, False
        self.signed_at, self.ended_at = at, self.last_activity(at)

    def release(self, at: int) -> None:
        """No subagent holds it any longer, so its stop counts."""
        self.held = False
        self.at_work.clear()
        self.ended_at = max(self.ended_at, self.last_activity(at))

    def subagent_works(self, name: str, at: int, hook: bool = False) -> None:
        if name in self.stopped and at - self.stopped[name] <= limits.END_SKEW_MS:
            return
        self.at_work[name] = hook or self.at_work.get(name, False)

    def subagent_stops(self, name: str, at: int) -> None:
        self.at_work.pop(name, None)
        self.stopped[name] = at
