"""The stretches of a run in which nothing happened for too long to call them work.

A transcript shows no permission dialog and no sleep of the machine. Both hide in the time between two lines.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from runglass import limits
from runglass.facts.model import ToolCall
from runglass.runs.draft import Draft
from runglass.runs.work import Span

_INSTANT = ("read", "edit", "plan")


def held_up(run: Draft) -> Iterator[Span]:
    """When calls that no hook saw must have been waiting for permission."""
    if not run.hook and any(
        (call.ended_at or 0) - call.at > limits.INSTANT_TOOL_MS for call in run.work.tools
    ):
        for since, until, calls in _gaps(run, limits.INSTANT_TOOL_MS):
            if calls and all(call.ended_at and call.duration_ms is None for call in calls):
                instant = all(call.action in _INSTANT for call in calls)
                if instant or until - since > limits.SILENT_STEP_UNHOOKED_MS:
                    yield since, until


def pauses(run: Draft) -> list[Span]:
    """The machine's sleep, and each silence between calls that was long enough to make the run unknown."""
    found = _sleeps(run)
    if run.acted_at - run.started_at > limits.SILENT_MS:
        found |= {(since, until) for since, until, calls in _gaps(run, limits.SILENT_MS) if not calls}
    return sorted(found)


def _sleeps(run: Draft) -> set[Span]:
    return {(event.at, event.at + (event.count or 0)) for event in run.events if event.kind == "slept"}


def _gaps(run: Draft, longer_than: int) -> Iterator[tuple[int, int, list[ToolCall]]]:
    """Each with the calls that were going. A call that only waits for its subagent does not count."""
    work, never = run.work, limits.MAX_TIME_MS
    marks = sorted([event.at for event in run.events] + [woke_at for _, woke_at in _sleeps(run)])
    for first, last in [*work.lulls, (work.last_at, never)]:
        if last - first <= longer_than:
            continue
        recent = work.recent(work.begun_by(first))
        moments = {first, last, *marks[bisect_right(marks, first) : bisect_right(marks, last)]}
        moments.update(end for call in recent if first < (end := call.ended_at or 0) < last)
        for since, until in pairwise(sorted(moments - {never})):
            if until - since > longer_than:
                going = [call for call in recent if (call.ended_at or 0) >= until]
                going += [call for call in recent[-1:] if call.ended_at is None]  # Earlier ones were refused.
                yield since, until, [call for call in going if not (call.child and call.child in work.times)]
