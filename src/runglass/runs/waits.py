"""When a run waited for its user.

No hook marks an approval. A wait ends when the client says that it is busy again, or when the tool that
it was about began: its end less the client's own measure of its duration.
"""

from bisect import bisect_left, bisect_right

from runglass import limits
from runglass.facts.events import Event
from runglass.facts.model import ToolCall
from runglass.runs.draft import Draft
from runglass.runs.gaps import held_up
from runglass.runs.model import Wait
from runglass.runs.work import Work

_NEVER = limits.MAX_TIME_MS


def waits_of(run: Draft) -> list[Wait]:
    """Apart from each other and in order. Only the last wait of an open run can lack an end."""
    waits = _asked(run)
    starts = [wait.started_at for wait in waits]
    hidden = []
    for since, until in held_up(run):
        earlier = bisect_left(starts, until)
        known = earlier and (waits[earlier - 1].ended_at or _NEVER) > since
        if not known and (run.open or until <= run.ended_at):
            hidden.append(Wait(since, until, "permission"))
    return sorted(waits + hidden, key=lambda wait: wait.started_at)


def _asked(run: Draft) -> list[Wait]:
    asks = [event for event in run.events if event.kind == "waiting"]
    asks += [
        Event(call.key, call.at, "waiting", subagent=call.subagent, tool=call.name)
        for call in run.work.questions
    ]
    if not asks:
        return []
    asks.sort(key=lambda event: event.at)
    marks = _Marks(run)
    limit = _NEVER if run.open else run.ended_at
    waits: list[Wait] = []
    until = -_NEVER
    for ask in asks:
        calls = _calls_behind(ask, run.work)
        # A notification repeats the request some seconds later, and can arrive just after the answer.
        if ask.tool is None and ask.at <= until + (0 if calls else limits.END_SKEW_MS):
            continue
        end = min(marks.end_of(ask, calls), limit)
        if ask.at <= until:
            until = waits[-1].ended_at = max(until, end)
            if ask.detail in ("question", "plan"):
                waits[-1].reason = ask.detail
        elif end > ask.at:
            until = end
            waits.append(Wait(ask.at, end, ask.detail or "question"))
    if until == _NEVER:
        waits[-1].ended_at = None
    return waits


def began_at(call: ToolCall) -> int:
    """When an ended call was let run. Without the client's measure, all of it counts as waiting."""
    return (call.ended_at or call.at) - (call.duration_ms or 0)


def _calls_behind(ask: Event, work: Work) -> list[ToolCall]:
    """The calls that a request for the user can be about."""
    begun = work.begun_by(ask.at)
    calls = [c for c in work.recent(begun) if (c.ended_at or _NEVER) >= ask.at and _concerns(ask, c)]
    if calls or not ask.tool:
        return calls
    # The two hooks start at once, and either can win.
    following = work.tools[begun : begun + 1]
    return [call for call in following if call.at - ask.at <= limits.END_SKEW_MS and _concerns(ask, call)]


def _concerns(ask: Event, call: ToolCall) -> bool:
    return ask.tool is None or (ask.tool == call.name and ask.subagent == call.subagent)


class _Marks:
    """The moments of a run that can end a wait, each list in order."""

    def __init__(self, run: Draft) -> None:
        self.busy = [event.at for event in run.events if event.kind == "busy"]
        self.ends: dict[str | None, list[int]] = {}
        self.work = run.work.times
        for event in run.events:
            if event.kind in ("stop", "failure", "interrupt", "subagent_stop"):
                self.ends.setdefault(event.subagent, []).append(event.at)

    def end_of(self, ask: Event, calls: list[ToolCall]) -> int:
        said = min(_after(self.busy, ask.at - 1), _after(self.ends.get(ask.subagent, []), ask.at))
        began = [began_at(call) for call in calls if call.ended_at]
        approved = [at for at in began if at >= ask.at - limits.END_SKEW_MS]
        if approved or (calls and len(began) == len(calls)):
            return min(said, min(approved, default=ask.at))
        # A refused call has no end: the thread's next work shows it. Its siblings start at once, though.
        grace = limits.END_SKEW_MS if calls else 0
        return min(said, _after(self.work.get(ask.subagent, []), ask.at + grace))


def _after(times: list[int], at: int) -> int:
    index = bisect_right(times, at)
    return times[index] if index < len(times) else _NEVER
