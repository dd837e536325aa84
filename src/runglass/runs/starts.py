"""Whether a prompt, or work that no prompt has led to, starts a run or carries one on."""

from runglass import limits
from runglass.facts.events import Event
from runglass.runs.draft import Draft
from runglass.runs.lineup import Lineup


def prompted(line: Lineup, event: Event, at: int) -> Draft:
    line.taken.add(event.key)
    run = _twin(line, event) or _continued(line, event, at)
    if run is None:
        run = line.begin(at, event.prompt_id, event.key)
    if run.prompt is None and (not run.prompted or at - run.started_at <= limits.LATE_HOOK_MS):
        run.prompt = event.prompt
    if event.hook and not event.prompt_id and _opens(run, event):
        run.seed = event.key  # The hook comes in first, so the id does not change with the transcript.
    run.prompted.add((event.hook, event.prompt_id))
    run.events.append(event)
    if run.sign is None:
        run.acted_at = max(run.acted_at, at)
    return run


def _opens(run: Draft, event: Event) -> bool:
    """Whether this is its witness's first word of a run that has only just begun."""
    first = all(hook != event.hook for hook, _ in run.prompted)
    unanswered = run.sign is None and not run.worked_at and not event.hook
    return first and (unanswered or event.at - run.started_at <= limits.LATE_HOOK_MS)


def _twin(line: Lineup, event: Event) -> Draft | None:
    """The run in which the other witness has shown this very prompt."""
    run = line.turns.get(event.prompt_id or "")
    if run and run.started_at >= line.break_at and (event.hook, event.prompt_id) not in run.prompted:
        return run
    run = line.front
    if run and not (event.prompt_id and run.prompt_ids) and run.prompted and _opens(run, event):
        if event.prompt_id and event.prompt_id not in line.turns:
            line.turns[event.prompt_id] = run
            run.prompt_ids.append(event.prompt_id)
            if event.hook:
                line.name(run, event.prompt_id)
        return run
    return None


def _continued(line: Lineup, event: Event, at: int) -> Draft | None:
    """The open run that a prompt carries on."""
    run = line.working
    if event.detail == "report":
        held = line.open_runs()
        owner = line.owners.get(event.task or "")
        if owner and event.task:
            owner.subagent_stops(event.task, at)
        if run is None and held:
            run = owner if owner in held else next((r for r in held if not r.at_work), held[-1])
        elif run and not run.hook and run.lapse()[0] <= at:
            return None
        return line.lead(run, event.prompt_id) if run else None
    if run is None:
        return None
    if event.prompt_id and run.prompt_ids:
        # A message typed as a turn ends comes under that turn's id, and then runs under its own.
        renamed = run.borrowed_id and not run.worked_at and at - run.started_at <= limits.END_SKEW_MS
        same = line.turns.get(event.prompt_id) is run
        return line.lead(run, event.prompt_id) if same or renamed else None
    return None if _gone_quiet(run, event) else line.lead(run, event.prompt_id)


def _gone_quiet(run: Draft, prompt: Event) -> bool:
    """Without prompt ids: whether the agent had ceased to work when a person's prompt came."""
    if run.answered_at and not run.hook:
        return True
    last = run.last_activity(prompt.at)
    asked = run.events[-1] if run.events and run.events[-1].kind == "waiting" else None
    if asked and asked.at >= last:
        return True  # A dialog takes the keyboard: it was dismissed.
    if prompt.hook and run.open_calls(prompt.at):
        return prompt.at >= run.lapse()[0]
    return prompt.at - max(last, run.alive_at) > limits.QUIET_MS


def overtaken(line: Lineup, at: int, prompt_id: str | None) -> Draft | None:
    """The run of a prompt that is dated a little after its own first work."""
    prompt = line.prompts.get(prompt_id or "")
    if prompt is None or prompt_id in line.turns or prompt.key in line.taken:
        return None
    return prompted(line, prompt, at) if prompt.at - at <= limits.LATE_HOOK_MS else None


def unprompted(line: Lineup, at: int, prompt_id: str | None, key: str) -> Draft:
    """The run for work of the main thread that no prompt has led to so far."""
    run, new = line.front, prompt_id is not None and prompt_id not in line.turns
    if early := overtaken(line, at, prompt_id):
        return early
    if run is None or (new and run.prompt_ids):
        return line.begin(at, prompt_id, key)
    gap = at - run.signed_at
    if run.sign and gap <= limits.END_SKEW_MS:
        return run
    # A stop hook of the user's can send the agent back to work, and a request can be tried again.
    if run.open or gap <= (limits.SILENT_MS if prompt_id else limits.QUIET_MS):
        return line.lead(run, prompt_id)
    return line.begin(at, prompt_id, key)
