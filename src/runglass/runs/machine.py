"""The state machine: one pass over a session's facts, in the order of time, sorts them into runs."""

from runglass.facts.events import Event
from runglass.facts.model import Facts, Request
from runglass.runs.draft import Draft
from runglass.runs.ends import cease, end_turn
from runglass.runs.lineup import Lineup
from runglass.runs.model import Run, RunFacts
from runglass.runs.order import ENDS, Work, in_order
from runglass.runs.starts import overtaken, prompted, unprompted
from runglass.runs.summary import summarise


def derive_runs(facts: Facts, previous: Run | None = None) -> list[RunFacts]:
    """The runs in merged facts, oldest first. `previous` is the run before the first of these facts."""
    line = Lineup(facts, previous)
    for fact in in_order(facts):
        if isinstance(fact, Event):
            _event(line, fact)
        else:
            _work(line, fact)
    runs = []
    for draft in line.drafts:
        previous = summarise(draft, facts.session, previous)
        runs.append(RunFacts(previous, draft.events, draft.tools, draft.requests))
    return runs


def _work(line: Lineup, fact: Work) -> None:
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
    if isinstance(fact, Request):
        run.requests.append(fact)
    else:
        run.tools.append(fact)
        if fact.child:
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
