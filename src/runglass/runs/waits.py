"""When a run waited for its user.

No hook marks an approval. A wait ends when the client says that it is busy again, or when the tool that
it was about began: its end less the client's own measure of its duration.
"""

from bisect import bisect_left, bisect_right

from msgspec.structs import replace

from runglass import limits
from runglass.facts.events import Event
from runglass.facts.model import ToolCall
from runglass.runs.draft import Asked, Draft
from runglass.runs.gaps import held_up
from runglass.runs.model import Wait
from runglass.runs.work import Work

_NEVER = limits.MAX_TIME_MS


def waits_of(run: Draft) -> list[Wait]:
    """Apart from each other and in order. Only the last wait of an open run can lack an end."""
    waits = [*_asked(run, _NEVER + 1).waits]
    if waits and waits[-1].ended_at == _NEVER:
        waits[-1] = replace(waits[-1], ended_at=None)
    starts = [wait.started_at for wait in waits]
    hidden = []
    for since, until in held_up(run):
        earlier = bisect_left(starts, until)
        known = earlier and (waits[earlier - 1].ended_at or _NEVER) > since
        if not known and (run.open or until <= run.ended_at):
            hidden.append(Wait(since, until, "permission"))
    return sorted(waits + hidden, key=lambda wait: wait.started_at)


def settle(run: Draft, mark: int) -> None:
    """Notes the waits that no fact from `mark` on can change, so that they are not worked out again."""
    if run.open:
        run.asked = _asked(run, min(mark - limits.END_SKEW_MS, run.acted_at))


def _asked(run: Draft, before: int) -> Asked:
    """Up to the first request that is not over before a time."""
    asks = [event for event in run.events if event.kind == "waiting"]
    asks += [
        Event(call.key, call.at, "waiting", subagent=call.subagent, tool=call.name)
        for call in run.work.questions
    ]
    if len(asks) == run.asked.taken:
        return run.asked
    asks.sort(key=lambda event: event.at)
    marks, taken, waits = _Marks(run), run.asked.taken, [*run.asked.waits]
    limit = _NEVER if run.open else run.ended_at
    for ask in asks[taken:]:
        calls, until = _calls_behind(ask, run.work), (waits[-1].ended_at or 0) if waits else -_NEVER
        # A notification repeats the request some seconds later, and can arrive just after the answer.
        repeats = ask.tool is None and ask.at <= until + (0 if calls else limits.END_SKEW_MS)
        end = ask.at if repeats else min(marks.end_of(ask, calls), limit)
        if max(ask.at, end) >= before:
            break
        taken += 1
        if ask.at <= until and not repeats:
            reason = ask.detail if ask.detail in ("question", "plan") else waits[-1].reason
            waits[-1] = Wait(waits[-1].started_at, max(until, end), reason)
        elif end > ask.at:
            waits.append(Wait(ask.at, end, ask.detail or "question"))
    return Asked(taken, tuple(waits))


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
