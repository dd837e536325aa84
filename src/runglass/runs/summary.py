"""Turns the facts that the state machine gathered for a run into its figures."""

from _blake2 import blake2b
from bisect import bisect_right
from itertools import pairwise
from operator import attrgetter

from runglass import limits
from runglass.facts.events import Event
from runglass.facts.model import Client, Facts, Session, ToolCall
from runglass.runs.draft import Draft
from runglass.runs.gaps import pauses
from runglass.runs.model import Activity, Run, Step
from runglass.runs.plan import progress
from runglass.runs.stuck import circling
from runglass.runs.waits import waits_of
from runglass.runs.work import Work

_at = attrgetter("at")
_ACTIVITIES: dict[str | None, Activity] = {
    "read": "reading",
    "edit": "editing",
    "search": "searching",
    "delegate": "delegating",
    "plan": "planning",
    "test": "testing",
    "build": "building",
    "install": "installing",
}


def summarise(draft: Draft, session: Session, previous: Run | None) -> Run:
    name = f"{session.agent}\n{session.id}\n{draft.seed}".encode(errors="replace")
    beside = previous.prompt_ids if previous and draft.beside else []
    run = Run(
        id=blake2b(name, digest_size=8).hexdigest(),
        agent=session.agent,
        session_id=session.id,
        started_at=draft.started_at,
        last_at=draft.last_activity() if draft.open else draft.ended_at,
        state="running",
        prompt=draft.prompt,
        category=draft.prompt.category if draft.prompt else "other",
        hook=draft.hook,
        waits=[] if _unattended(draft, session.client) else waits_of(draft),
        pauses=pauses(draft),
        tool_calls=len(draft.work.tools),
        tool_failures=draft.work.failures,
        responses=draft.work.responses,
        branch=previous.branch if previous else None,
        beside=draft.beside,
        prompt_ids=[*beside, *draft.prompt_ids][-limits.MAX_OPEN_CALLS :],
    )
    _count(run, draft)
    _plan(run, draft, previous)
    if draft.open:
        _going(run, draft)
    else:
        run.state, run.ended_at = draft.outcome, draft.ended_at
        run.sign, run.signed_at, run.settled = draft.sign, draft.signed_at, draft.settled
    _times(run)
    return run


def _count(run: Run, draft: Draft) -> None:
    for event in draft.events:
        if event.subagent is None:
            run.model = event.model or run.model
            run.effort = event.effort or run.effort
            run.branch = event.branch or run.branch
            run.context_window = event.context_window or run.context_window
    run.compactions = len(compaction_ends(draft.events, draft.work))
    started = {event.subagent for event in draft.events if event.kind == "subagent_start"}
    run.subagents = len((started | draft.work.subagents) - {None})
    if latest := draft.work.answer:
        run.model = latest.model
        run.effort = latest.effort or run.effort
        run.branch = latest.branch or run.branch
        run.context_window = latest.context_window or run.context_window
        run.context_tokens = None if latest.summed else latest.context


def compaction_ends(events: list[Event], work: Facts | Work) -> list[int]:
    """When the main thread's compactions ended. Each is reported up to three times, with no work between."""

    def done_by(at: int) -> int:
        return bisect_right(work.tools, at, key=_at) + bisect_right(work.requests, at, key=_at)

    ends = [e.at for e in events if e.kind == "compaction_end" and e.subagent is None]
    return ends[:1] + [
        later
        for end, later in pairwise(ends)
        if later - end > limits.LATE_HOOK_MS or done_by(later) - done_by(end) > 1
    ]


def _unattended(draft: Draft, client: Client | None) -> bool:
    """A session knows only its latest client, which says nothing of the runs before it."""
    return client is not None and client.unattended and (draft.open or draft.ended_at >= client.at)


def _plan(run: Run, draft: Draft, previous: Run | None) -> None:
    tasks = dict(previous.tasks) if previous else {}
    for _, done, total in progress(draft.work.planning, tasks):
        run.plan_done, run.plan_total = (done, total) if total else (None, None)
    # The client clears a list whose tasks are all done.
    run.tasks = {} if all(tasks.values()) else tasks


def _going(run: Run, draft: Draft) -> None:
    waiting = bool(run.waits) and run.waits[-1].ended_at is None
    run.state = "waiting" if waiting else "running"
    run.held = draft.held
    run.lapses_at, run.lapses_to = draft.lapse(waiting)
    latest = draft.work.tools[-limits.STUCK_JUDGED_CALLS :]
    run.stuck = circling([c for c in latest if c.subagent is None or c.subagent in draft.at_work])
    woke_at = max((e.at + (e.count or 0) for e in draft.events if e.kind == "slept"), default=0)
    resumed_at = max(woke_at, (run.waits[-1].ended_at or 0) if run.waits else 0)
    run.last_at = max(run.last_at, resumed_at)
    calls = draft.open_calls()
    call = next((call for call in reversed(calls) if call.subagent is None), calls[-1] if calls else None)
    if call:
        run.step = Step(call.name, max(call.at, resumed_at), call.command, call.command_class)
    run.activity = "delegating" if draft.held else _activity(draft, call)


def _activity(draft: Draft, call: ToolCall | None) -> Activity:
    compaction = next((e for e in reversed(draft.events) if e.kind.startswith("compaction")), None)
    if compaction and compaction.kind == "compaction_start" and compaction.at >= draft.worked_at:
        return "compacting"
    if call is None:
        return "thinking"
    return _ACTIVITIES.get(call.command_class) or _ACTIVITIES.get(call.action, "executing")


def _times(run: Run) -> None:
    """Active time is what is left beside waits for the user and pauses."""
    end = run.last_at
    waits = [(wait.started_at, min(wait.ended_at or end, end)) for wait in run.waits]
    paused = [(since, min(until, end)) for since, until in run.pauses]
    run.waiting_ms = sum(max(0, until - since) for since, until in waits)
    idle, reached = 0, run.started_at
    for since, until in sorted(waits + paused):
        idle += max(0, until - max(since, reached))
        reached = max(reached, until)
    run.active_ms = max(0, end - run.started_at - idle)
