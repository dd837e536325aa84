"""The state machine: one pass over a session's facts, in the order of time, sorts them into runs.

At most one run has the agent's main thread at a time. Earlier ones can be held open beside it by their
subagents. A run that begins while none is open makes a clean break: but for hooks that are seconds late,
nothing after it changes what came before, so deriving can restart there.
"""

from operator import attrgetter

from runglass import limits
from runglass.facts.events import Event
from runglass.facts.model import Facts, Request, ToolCall
from runglass.runs.draft import Draft
from runglass.runs.model import Run, RunFacts, Sign
from runglass.runs.summary import summarise

Work = ToolCall | Request

_ENDS = ("stop", "failure", "interrupt")


def derive_runs(facts: Facts, previous: Run | None = None) -> list[RunFacts]:
    """The runs in merged facts, oldest first. `previous` is the run before the first of these facts."""
    machine = _Machine(facts, previous)
    for fact in _timeline(facts):
        if isinstance(fact, Event):
            machine.event(fact)
        else:
            machine.work(fact)
    runs = []
    for draft in machine.drafts:
        previous = summarise(draft, facts.session, previous)
        runs.append(RunFacts(previous, draft.events, draft.tools, draft.requests))
    return runs


def _timeline(facts: Facts) -> list[Event | Work]:
    """Within one millisecond: what is left of an earlier turn, a prompt, work, and then all else."""
    prompts = [event for event in facts.events if event.kind == "prompt"]
    rest: list[Event | Work] = [request for request in facts.requests if request.purpose != "side"]
    rest += facts.tools
    rest += [event for event in facts.events if event.kind != "prompt"]
    rest += [_interrupt(call) for call in facts.tools if call.interrupted and call.subagent is None]
    starts = {prompt.at: prompt.prompt_id for prompt in prompts}
    earlier = [fact for fact in rest if fact.at in starts and _precedes(fact, starts[fact.at])]
    if moved := set(map(id, earlier)):
        rest = [fact for fact in rest if id(fact) not in moved]
    return sorted([*earlier, *prompts, *rest], key=attrgetter("at"))


def _precedes(fact: Event | Work, prompt_id: str | None) -> bool:
    if fact.prompt_id and prompt_id:
        return fact.prompt_id != prompt_id
    return isinstance(fact, Event) and fact.kind in _ENDS


def _interrupt(call: ToolCall) -> Event:
    """The interrupt that a call's end shows. `count` leads back to its start."""
    at = max(call.at, call.ended_at or 0)
    return Event(call.key, at, "interrupt", call.hook, call.prompt_id, count=at - call.at)


class _Machine:
    def __init__(self, facts: Facts, previous: Run | None) -> None:
        self.drafts: list[Draft] = []
        self.seeds: set[str] = set()
        self.front: Draft | None = None  # The run that has the main thread, or had it last.
        self.held: list[Draft] = []
        self.break_at = 0
        self.since_break: list[Draft] = []
        # The run of each prompt id since the break before the last. None: it is out of reach.
        self.turns: dict[str, Draft | None] = dict.fromkeys(previous.prompt_ids if previous else ())
        self.owners: dict[str, Draft] = {}
        # A turn's work can overtake the hook of its prompt, which is then taken early.
        self.prompts = {e.prompt_id: e for e in reversed(facts.events) if e.kind == "prompt" and e.prompt_id}
        self.taken: set[str] = set()

    @property
    def working(self) -> Draft | None:
        return self.front if self.front and self.front.sign is None else None

    def _open(self) -> list[Draft]:
        self.held = [run for run in self.held if run.held]
        return [*self.held, self.working] if self.working else self.held

    def _begin(self, at: int, prompt_id: str | None, key: str) -> Draft:
        if self.working:
            self.working.cease("superseded", at)
        for index, run in enumerate(reversed(self._open())):
            lapses_at, state = run.lapse()
            if lapses_at <= at or index >= limits.MAX_OPEN_CALLS:
                run.cease("stop" if state == "finished" else "silence", at)
        borrowed = prompt_id in self.turns
        run = Draft(key, at, beside=bool(self._open()))
        if prompt_id and not borrowed:
            self._name(run, prompt_id)
        if not run.beside:
            if self.since_break:
                self.turns = {turn: each for each in self.since_break for turn in each.prompt_ids}
            self.break_at, self.owners, self.since_break = at, {}, []
        self.since_break.append(run)
        run.borrowed_id = borrowed
        self.drafts.append(run)
        return self._lead(run, prompt_id)

    def _name(self, run: Draft, prompt_id: str) -> None:
        """Both witnesses know a prompt id, so a run's id is the same whichever of them comes first."""
        if prompt_id not in self.seeds:
            self.seeds.add(prompt_id)
            run.seed = prompt_id

    def _lead(self, run: Draft, prompt_id: str | None) -> Draft:
        """Gives a run the main thread, for a turn with this id."""
        run.resume()
        self.front = run
        if prompt_id and self.turns.get(prompt_id) is not run:
            self.turns[prompt_id] = run
            run.prompt_ids.append(prompt_id)
        return run

    def _hold(self, run: Draft) -> None:
        if not run.held:
            self.held = [*(other for other in self.held if other.held), run]
            run.held = True

    # --- Prompts

    def _prompt(self, event: Event, at: int) -> Draft:
        self.taken.add(event.key)
        run = self._twin(event) or self._continued(event, at)
        if run is None:
            run = self._begin(at, event.prompt_id, event.key)
        if run.prompt is None and (not run.prompted or at - run.started_at <= limits.LATE_HOOK_MS):
            run.prompt = event.prompt
        if event.hook and not event.prompt_id and self._opens(run, event):
            run.seed = event.key  # The hook comes in first, so the id does not change with the transcript.
        run.prompted.add((event.hook, event.prompt_id))
        run.events.append(event)
        if run.sign is None:
            run.acted_at = max(run.acted_at, at)
        return run

    @staticmethod
    def _opens(run: Draft, event: Event) -> bool:
        """Whether this is its witness's first word of a run that has only just begun."""
        first = all(hook != event.hook for hook, _ in run.prompted)
        unanswered = run.sign is None and not run.worked_at and not event.hook
        return first and (unanswered or event.at - run.started_at <= limits.LATE_HOOK_MS)

    def _twin(self, event: Event) -> Draft | None:
        """The run in which the other witness has shown this very prompt."""
        run = self.turns.get(event.prompt_id or "")
        if run and run.started_at >= self.break_at and (event.hook, event.prompt_id) not in run.prompted:
            return run
        run = self.front
        if run and not (event.prompt_id and run.prompt_ids) and run.prompted and self._opens(run, event):
            if event.prompt_id and event.prompt_id not in self.turns:
                self.turns[event.prompt_id] = run
                run.prompt_ids.append(event.prompt_id)
                if event.hook:
                    self._name(run, event.prompt_id)
            return run
        return None

    def _continued(self, event: Event, at: int) -> Draft | None:
        """The open run that a prompt carries on."""
        run = self.working
        if event.detail == "report":
            held = self._open()
            owner = self.owners.get(event.task or "")
            if owner and event.task:
                owner.subagent_stops(event.task, at)
            if run is None and held:
                run = owner if owner in held else next((r for r in held if not r.at_work), held[-1])
            elif run and not run.hook and run.lapse()[0] <= at:
                return None
            return self._lead(run, event.prompt_id) if run else None
        if run is None:
            return None
        if event.prompt_id and run.prompt_ids:
            # A message typed as a turn ends comes under that turn's id, and then runs under its own.
            renamed = run.borrowed_id and not run.worked_at and at - run.started_at <= limits.END_SKEW_MS
            same = self.turns.get(event.prompt_id) is run
            return self._lead(run, event.prompt_id) if same or renamed else None
        return None if _gone_quiet(run, event) else self._lead(run, event.prompt_id)

    # --- Work

    def work(self, fact: Work) -> None:
        run = self.front
        if fact.subagent is not None:
            run = self._subagent(fact.subagent, fact.at)
        elif isinstance(fact, Request) and fact.purpose == "compaction":
            run = self._overtaken(fact.at, fact.prompt_id) or self.working  # Alone, it is no task.
        else:
            if run is None or run.sign or (fact.prompt_id and fact.prompt_id not in self.turns):
                run = self._unprompted(fact.at, fact.prompt_id, fact.key)
            run.worked_at = fact.at
        if run is None:
            return
        run.acted_at = fact.at
        if isinstance(fact, Request):
            run.requests.append(fact)
        else:
            run.tools.append(fact)
            if fact.child:
                self.owners[fact.child] = run
                run.subagent_works(fact.child, fact.at)

    def _overtaken(self, at: int, prompt_id: str | None) -> Draft | None:
        """The run of a prompt that is dated a little after its own first work."""
        prompt = self.prompts.get(prompt_id or "")
        if prompt is None or prompt_id in self.turns or prompt.key in self.taken:
            return None
        return self._prompt(prompt, at) if prompt.at - at <= limits.LATE_HOOK_MS else None

    def _unprompted(self, at: int, prompt_id: str | None, key: str) -> Draft:
        """The run for work of the main thread that no prompt has led to so far."""
        run, new = self.front, prompt_id is not None and prompt_id not in self.turns
        if prompted := self._overtaken(at, prompt_id):
            return prompted
        if run is None or (new and run.prompt_ids):
            return self._begin(at, prompt_id, key)
        gap = at - run.signed_at
        if run.sign and gap <= limits.END_SKEW_MS:
            return run
        # A stop hook of the user's can send the agent back to work, and a request can be tried again.
        if run.open or gap <= (limits.SILENT_MS if prompt_id else limits.QUIET_MS):
            return self._lead(run, prompt_id)
        return self._begin(at, prompt_id, key)

    def _subagent(self, name: str, at: int, hook: bool = False) -> Draft | None:
        """The run that a subagent works for. One that starts between runs is a side call of the client's."""
        run = self.owners.get(name) or next(reversed(self._open()), None)
        if run:
            self.owners[name] = run
            run.subagent_works(name, at, hook)
            if run.sign == "stop" and run.counted != 0 and name in run.at_work:
                self._hold(run)
        return run

    # --- Other events

    def event(self, event: Event) -> None:
        kind, runs = event.kind, []
        if kind == "prompt":
            if event.key not in self.taken and event.subagent is None:
                self._prompt(event, event.at)
        elif event.subagent is not None:
            runs = [self._subagent_event(event, event.subagent)]
        elif kind == "stop" or kind == "failure" or kind == "interrupt":
            runs = [self._end(event, kind)]
        elif kind == "idle" or kind == "session_start" or kind == "session_end" or kind == "process_gone":
            runs = [*self._cease(event, kind)]
        elif kind in ("alive", "slept", "busy"):
            runs = [*self._open()]
            for each in self._open():
                each.alive_at = max(each.alive_at, event.at + (event.count or 0))
        elif kind != "compaction_start" and kind != "compaction_end":
            runs = [*self._open()[-1:]]
        else:
            runs = [self.working]
        for run in filter(None, runs):
            run.events.append(event)
            if run.open and kind in ("waiting", "compaction_start", "compaction_end", "subagent_stop"):
                run.acted_at = event.at

    def _subagent_event(self, event: Event, name: str) -> Draft | None:
        if event.kind != "subagent_stop" and event.kind not in _ENDS:
            return self._subagent(name, event.at, event.hook and event.kind == "subagent_start")
        if run := self.owners.get(name):
            run.subagent_stops(name, event.at)
        return run

    def _stale(self, event: Event) -> bool:
        """Whether it speaks of a turn before the latest."""
        known = event.prompt_id is not None and event.prompt_id in self.turns
        return known and not (self.front and self.front.prompt_ids[-1:] == [event.prompt_id])

    def _addressee(self, event: Event) -> Draft | None:
        """The run whose latest turn an event ends."""
        if self._stale(event):
            run = self.turns[event.prompt_id or ""]
            if run is None or run.prompt_ids[-1] != event.prompt_id:
                return None
            in_reach = run.started_at >= self.break_at or event.at - self.break_at <= limits.LATE_HOOK_MS
            return run if in_reach else None
        if event.prompt_id is None or event.prompt_id in self.turns:
            return self.front
        if prompted := self._overtaken(event.at, event.prompt_id):
            return prompted
        # A queued message that is answered without tools shows in hooks only by its end.
        just_begun = self.working and event.at - self.working.started_at <= limits.END_SKEW_MS
        if event.hook and event.kind != "interrupt" and not (just_begun and self.turns):
            return self._unprompted(event.at, event.prompt_id, event.key)
        return self.front if self.front and not self.front.prompt_ids else None

    def _end(self, event: Event, sign: Sign) -> Draft | None:
        run = self._addressee(event)
        if run is None or (sign == "interrupt" and event.at - (event.count or 0) < run.started_at):
            return None
        if event.detail == "likely":
            run.answered_at = event.at
            return None
        unsure = sign == "stop" and event.detail == "unsure"
        run.end("unsure" if unsure else sign, event.at, event.hook)
        if sign == "stop" and run.sign == "stop" and run.started_at >= self.break_at:
            self._weigh_subagents(run, event)
        return run

    def _weigh_subagents(self, run: Draft, stop: Event) -> None:
        others = [other for other in self._open() if other.held and other is not run]
        if stop.count is not None:
            run.counted = stop.count
        if stop.count == 0:
            for each in [run, *others]:
                if each.held:
                    each.release(stop.at)
        elif stop.count:
            if run.at_work or not others:
                self._hold(run)
            elif run.held:
                run.release(stop.at)
        elif run.counted is None:
            if any(run.at_work.values()):
                self._hold(run)
            for other in others:
                if not other.counted and not any(other.at_work.values()):
                    other.release(stop.at)

    def _cease(self, event: Event, sign: Sign) -> list[Draft]:
        if self._stale(event) or event.detail == "compact":
            return []
        runs = self._open()
        if sign == "idle":  # The client is idle too while subagents work.
            runs = [run for run in runs if not run.held]
        elif sign == "session_start":  # Its hook can come after the session's first prompt.
            runs = [run for run in runs if event.at - run.last_activity(event.at) > limits.LATE_HOOK_MS]
        for run in runs:
            run.cease("unsure" if event.detail == "unsure" else sign, event.at)
        return runs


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
