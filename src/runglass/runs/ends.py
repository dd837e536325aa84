"""Which run an end concerns, and whether subagents hold that run open."""

from runglass import limits
from runglass.facts.events import Event
from runglass.runs.draft import Draft
from runglass.runs.lineup import Lineup
from runglass.runs.model import Sign
from runglass.runs.starts import overtaken, unprompted


def _stale(line: Lineup, event: Event) -> bool:
    """Whether it speaks of a turn before the latest."""
    known = event.prompt_id is not None and event.prompt_id in line.turns
    return known and not (line.front and line.front.prompt_ids[-1:] == [event.prompt_id])


def _addressee(line: Lineup, event: Event) -> Draft | None:
    """The run whose latest turn an event ends."""
    if _stale(line, event):
        run = line.turns[event.prompt_id or ""]
        if run is None or run.prompt_ids[-1] != event.prompt_id:
            return None
        in_reach = run.started_at >= line.break_at or event.at - line.break_at <= limits.LATE_HOOK_MS
        return run if in_reach else None
    if event.prompt_id is None or event.prompt_id in line.turns:
        return line.front
    if early := overtaken(line, event.at, event.prompt_id):
        return early
    # A queued message that is answered without tools shows in hooks only by its end.
    just_begun = line.working and event.at - line.working.started_at <= limits.END_SKEW_MS
    if event.hook and event.kind != "interrupt" and not (just_begun and line.turns):
        return unprompted(line, event.at, event.prompt_id, event.key)
    return line.front if line.front and not line.front.prompt_ids else None


def end_turn(line: Lineup, event: Event, sign: Sign) -> Draft | None:
    run = _addressee(line, event)
    if run is None or (sign == "interrupt" and event.at - (event.count or 0) < run.started_at):
        return None
    if event.detail == "likely":
        run.answered_at = event.at
        return None
    unsure = sign == "stop" and event.detail == "unsure"
    run.end("unsure" if unsure else sign, event.at, event.hook)
    if sign == "stop" and run.sign == "stop" and run.started_at >= line.break_at:
        _weigh_subagents(line, run, event)
    return run


def _weigh_subagents(line: Lineup, run: Draft, stop: Event) -> None:
    others = [other for other in line.open_runs() if other.held and other is not run]
    if stop.count is not None:
        run.counted = stop.count
    if stop.count == 0:
        for each in [run, *others]:
            if each.held:
                each.release(stop.at)
    elif stop.count:
        if run.at_work or not others:
            line.hold(run)
        elif run.held:
            run.release(stop.at)
    elif run.counted is None:
        if any(run.at_work.values()):
            line.hold(run)
        for other in others:
            if not other.counted and not any(other.at_work.values()):
                other.release(stop.at)


def cease(line: Lineup, event: Event, sign: Sign) -> list[Draft]:
    if _stale(line, event) or event.detail == "compact":
        return []
    runs = line.open_runs()
    if sign == "idle":  # The client is idle too while subagents work.
        runs = [run for run in runs if not run.held]
    elif sign == "session_start":  # Its hook can come after the session's first prompt.
        runs = [run for run in runs if event.at - run.last_activity(event.at) > limits.LATE_HOOK_MS]
    for run in runs:
        run.cease("unsure" if event.detail == "unsure" else sign, event.at)
    return runs
