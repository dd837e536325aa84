"""A session's runs so far, and which of them are still in play.

At most one run has the agent's main thread at a time. Earlier ones can be held open beside it by their
subagents. A run that begins while none is open makes a clean break: but for hooks that are seconds late,
nothing after it changes what came before, so deriving can restart there.
"""

from runglass import limits
from runglass.facts.events import Event
from runglass.runs.draft import Draft
from runglass.runs.model import Run
from runglass.runs.work import twin_of


class Lineup:
    def __init__(self, previous: Run | None) -> None:
        self.drafts: list[Draft] = []
        self.seeds: set[str] = set()
        self.front: Draft | None = None  # The run that has the main thread, or had it last.
        self.held: list[Draft] = []
        self.break_at = 0
        self.since_break: list[Draft] = []
        # The run of each prompt id since the break before the last. None: it is out of reach.
        self.turns: dict[str, Draft | None] = dict.fromkeys(previous.prompt_ids if previous else ())
        self.owners: dict[str, Draft] = {}  # By subagent.
        # A turn's work can overtake the hook of its prompt, which is then taken early.
        self.prompts: dict[str, Event] = {}
        self.taken: set[str] = set()

    def __copy__(self) -> "Lineup":
        twin, twins = twin_of(self), {draft: twin_of(draft) for draft in self.drafts}
        twin.drafts, twin.front = [*twins.values()], self.front and twins[self.front]
        twin.held, twin.since_break = ([twins[run] for run in runs] for runs in (self.held, self.since_break))
        twin.turns = {turn: run and twins[run] for turn, run in self.turns.items()}
        twin.owners = {name: twins[run] for name, run in self.owners.items()}
        return twin

    @property
    def working(self) -> Draft | None:
        return self.front if self.front and self.front.sign is None else None

    def open_runs(self) -> list[Draft]:
        self.held = [run for run in self.held if run.held]
        return [*self.held, self.working] if self.working else self.held

    def begin(self, at: int, prompt_id: str | None, key: str) -> Draft:
        if self.working:
            self.working.cease("superseded", at)
        for index, run in enumerate(reversed(self.open_runs())):
            lapses_at, state = run.lapse()
            if lapses_at <= at or index >= limits.MAX_OPEN_CALLS:
                run.cease("stop" if state == "finished" else "silence", at)
        borrowed = prompt_id in self.turns
        run = Draft(key, at, beside=bool(self.open_runs()))
        if prompt_id and not borrowed:
            self.name(run, prompt_id)
        if not run.beside:
            if self.since_break:
                self.turns = {turn: each for each in self.since_break for turn in each.prompt_ids}
            self.break_at, self.owners, self.since_break = at, {}, []
        self.since_break.append(run)
        run.borrowed_id = borrowed
        self.drafts.append(run)
        return self.lead(run, prompt_id)

    def name(self, run: Draft, prompt_id: str) -> None:
        """Both witnesses know a prompt id, so a run's id is the same whichever of them comes first."""
        if prompt_id not in self.seeds:
            self.seeds.add(prompt_id)
            run.seed = prompt_id

    def lead(self, run: Draft, prompt_id: str | None) -> Draft:
        """Gives a run the main thread, for a turn with this id."""
        run.resume()
        self.front = run
        if prompt_id and self.turns.get(prompt_id) is not run:
            self.turns[prompt_id] = run
            run.prompt_ids.append(prompt_id)
        return run

    def hold(self, run: Draft) -> None:
        if not run.held:
            self.held = [*(other for other in self.held if other.held), run]
            run.held = True
