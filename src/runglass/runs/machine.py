"""The state machine: one pass over a session's facts, in the order of time, sorts them into runs."""

from bisect import bisect_left
from copy import copy
from operator import attrgetter

from runglass import limits
from runglass.facts.events import Event
from runglass.facts.merge import between
from runglass.facts.model import Facts, Request, ToolCall
from runglass.runs.draft import Draft
from runglass.runs.ends import cease, end_turn
from runglass.runs.lineup import Lineup
from runglass.runs.model import Run, RunFacts
from runglass.runs.order import ENDS, Moment, in_order
from runglass.runs.starts import overtaken, prompted, unprompted
from runglass.runs.summary import summarise
from runglass.runs.waits import settle


def derive_runs(facts: Facts, previous: Run | None = None) -> list[RunFacts]:
    """The runs in merged facts, oldest first. `previous` is the run before the first of these facts."""
    line = Lineup(previous)
    _sort(line, facts, in_order(facts))
    return _runs(line, facts, previous)


class Machine:
    """Does as `derive_runs` for facts that grow, and sorts only those since its mark again."""

    def __init__(self, previous: Run | None) -> None:
        self._previous = previous
        self._line, self._mark = Lineup(previous), 0

    def runs(self, facts: Facts, changed_at: int) -> list[RunFacts]:
        """The facts before `changed_at` are those of the last time."""
        if not stands(self._mark, changed_at):
            self._line, self._mark = Lineup(self._previous), 0
        recent, mark = between(facts, self._mark), mark_in(facts)
        if self._mark:  # An earlier call can end in an interrupt.
            recent.tools = [c for c in facts.tools if c.interrupted and c.at < self._mark] + recent.tools
        moments = in_order(recent)
        first, last = (bisect_left(moments, at, key=attrgetter("at")) for at in (self._mark, mark))
        if mark > self._mark:
            _sort(self._line, facts, moments[first:last])
            for draft in self._line.drafts:
                settle(draft, mark)
            self._mark, first = mark, last
        line = copy(self._line)
        _sort(line, facts, moments[first:])
        return _runs(line, facts, self._previous)


def mark_in(facts: Facts) -> int:
    """A time before which facts will hardly change: well before the last work and any call that goes on."""
    last_at = max((some[-1].at for some in (facts.tools, facts.requests) if some), default=0)
    going = [call.at for call in facts.tools[-limits.MAX_OPEN_CALLS :] if call.ended_at is None]
    first_at = min((at for at in going if last_at - at < limits.SILENT_MS), default=last_at)
    return max(first_at - limits.WITNESS_SKEW_MS, 0) // limits.MARK_STEP_MS * limits.MARK_STEP_MS


def stands(mark: int, changed_at: int) -> bool:
    """Whether the facts before a mark are still in the same runs. A prompt can claim work just before it."""
    return changed_at > mark + limits.LATE_HOOK_MS


def _sort(line: Lineup, facts: Facts, moments: list[Moment]) -> None:
    line.prompts = {e.prompt_id: e for e in reversed(facts.events) if e.kind == "prompt" and e.prompt_id}
    for fact in moments:
        if isinstance(fact, Event):
            _event(line, fact)
        else:
            _work(line, fact)


def _runs(line: Lineup, facts: Facts, previous: Run | None) -> list[RunFacts]:
    runs = []
    for draft in line.drafts:
        previous = summarise(draft, facts.session, previous)
        runs.append(RunFacts(previous, draft.events, draft.work.tools, draft.work.requests))
    return runs


def _work(line: Lineup, fact: ToolCall | Request) -> None:
    run = line.front
    if fact.subagent is not None:
        run = _subagent(line, fact.subagent, fact.at)
    elif isinstance(fact, Request) and fact.purpose == "compaction":
        run = overtaken(line, fact.at, fact.prompt_id) or line.working  # Alone, it is no task.
    else:
        if run is None or run.sign or (fact.prompt_id and fact.prompt_id not in line.turns):
            run = unprompted(line, fact.at, fact.prompt_id, fact.key)
        run.worked_at = fact.at
    if run is None:
        return
    run.acted_at = fact.at
    run.work.add(fact)
    if isinstance(fact, ToolCall) and fact.child:
        line.owners[fact.child] = run
        run.subagent_works(fact.child, fact.at)


def _subagent(line: Lineup, name: str, at: int, hook: bool = False) -> Draft | None:
    """The run that a subagent works for. One that starts between runs is a side call of the client's."""
    run = line.owners.get(name) or next(reversed(line.open_runs()), None)
    if run:
        line.owners[name] = run
        run.subagent_works(name, at, hook)
        if run.sign == "stop" and run.counted != 0 and name in run.at_work:
            line.hold(run)
    return run


def _event(line: Lineup, event: Event) -> None:
    kind, runs = event.kind, []
    if kind == "prompt":
        if event.key not in line.taken and event.subagent is None:
            prompted(line, event, event.at)
    elif event.subagent is not None:
        runs = [_subagent_event(line, event, event.subagent)]
    elif kind == "stop" or kind == "failure" or kind == "interrupt":
        runs = [end_turn(line, event, kind)]
    elif kind == "idle" or kind == "session_start" or kind == "session_end" or kind == "process_gone":
        runs = [*cease(line, event, kind)]
    elif kind in ("alive", "slept", "busy"):
        runs = [*line.open_runs()]
        for each in line.open_runs():
            each.alive_at = max(each.alive_at, event.at + (event.count or 0))
    elif kind != "compaction_start" and kind != "compaction_end":
        runs = [*line.open_runs()[-1:]]
    else:
        runs = [line.working]
    for run in filter(None, runs):
        run.events.append(event)
        if run.open and kind in ("waiting", "compaction_start", "compaction_end", "subagent_stop"):
            run.acted_at = event.at


def _subagent_event(line: Lineup, event: Event, name: str) -> Draft | None:
    if event.kind != "subagent_stop" and event.kind not in ENDS:
        return _subagent(line, name, event.at, event.hook and event.kind == "subagent_start")
    if run := line.owners.get(name):
        run.subagent_stops(name, event.at)
    return run
