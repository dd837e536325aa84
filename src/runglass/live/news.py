"""Tells the reporters of each change once: runs, sessions, budgets and plan limits.

What was told is stored in the transaction that queues it, with a place in the log up to which the facts
have been looked at. So a crash repeats nothing and loses nothing. Only hooks make news of a run: history
that is imported makes none.
"""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from runglass import limits
from runglass.config import Config
from runglass.facts.merge import every
from runglass.facts.model import BUCKETS, Facts
from runglass.home import Home
from runglass.live import budgets
from runglass.live.changes import Told, changes
from runglass.live.model import Board
from runglass.reporters.notices import publish
from runglass.reports.amounts import Tally, tallies
from runglass.reports.runs import presented, run_row
from runglass.runs.model import OPEN
from runglass.runs.present import settles_at, settling
from runglass.store import announced, sessions
from runglass.store.announced import Pending
from runglass.store.database import Database
from runglass.store.runs import StoredRun, last_runs, runs_of
from runglass.store.selection import Selection
from runglass.store.sessions import Stored

_PLACE = "place"
_NOT_FOR_REPORTERS = ("id", "forecast", "session", "member")


class _Place(Struct):
    seq: int = 0
    since: int = 0  # Before this time no reporter was configured.


class _SessionEnd(Struct):
    at: int
    reason: str | None


def unannounced(db: Database, config: Config) -> bool:
    """Whether news is about to be queued: an end that is settling, or facts that no tick has seen."""
    if not config.reporters:
        return False
    place = announced.get(db, _PLACE, _Place) or _Place()
    unsettled = any(state is Pending.SETTLING for _, _, state in announced.pending(db))
    return unsettled or announced.facts_head(db, place.seq) > place.seq


def announce(db: Database, home: Home, config: Config, board: Board, now: int) -> int | None:
    """Queues what is news at `now`. Returns when the next end will have settled, if one is settling."""
    place = announced.get(db, _PLACE, _Place) or _Place()
    head = announced.facts_head(db, place.seq)
    if not config.reporters:
        if head > place.seq:
            announced.put(db, _PLACE, _Place(head, now), limits.MAX_TIME_MS)
        return None
    if head == place.seq and not announced.pending(db) and not board.limits:
        return None
    with db.transaction():
        return _Round(db, home, config, board, now).run()


class _Round:
    def __init__(self, db: Database, home: Home, config: Config, board: Board, now: int) -> None:
        self.db, self.home, self.config, self.board, self.now = db, home, config, board, now
        self.place = announced.get(db, _PLACE, _Place) or _Place()
        self.place.since = min(self.place.since, now)  # The clock can be set back.
        self.since = max(self.place.since, now - limits.WATCHED_MS)
        self.recent = max(self.since, now - limits.SILENT_MS)  # Spending and limits are news from here on.
        self.due: list[int] = []

    def run(self) -> int | None:
        head = announced.facts_head(self.db, self.place.seq)
        touched: dict[int, int] = {}  # Sessions, and from when on their runs may have changed.
        spending = False
        for session, facts in announced.facts_between(self.db, self.place.seq, head, self.since):
            first_at = min((fact.at for fact in every(facts)), default=self.now)
            touched[session] = min(touched.get(session, first_at), max(first_at, self.since))
            billed = [request.at for request in facts.requests] + [total.at for total in facts.totals]
            spending |= max(billed, default=0) >= self.recent
            self._note_session_end(session, facts)
        pending = {key: session for key, session, _ in announced.pending(self.db)}
        for key, session in pending.items():
            told = announced.get(self.db, key, Told) if key.startswith("run:") else None
            touched[session] = min(touched.get(session, self.now), told.started_at if told else self.now)
        for session, since in touched.items():
            for key in self._session(session, since - limits.WITNESS_SKEW_MS):
                pending.pop(key, None)
        for key in pending:  # Its session was forgotten, or a second witness has joined two runs.
            announced.delete(self.db, key)
        if spending:
            for budget in budgets.period_budgets(self.db, self.config, self.now):
                self._cross(budgets.budget_crossing(budget), None)
        for limit in self.board.limits:
            if limit.read_at >= self.recent:
                self._cross(budgets.limit_crossing(limit), None, limit.resets_at or 0)
        if head > self.place.seq:
            announced.put(self.db, _PLACE, _Place(head, self.place.since), limits.MAX_TIME_MS)
        return min(self.due, default=None)

    def _tell(self, name: str, fields: Mapping[str, Any], stored: Stored | None, at: int) -> None:
        if at >= self.since:
            publish(self.db, self.config, name, fields, stored, at, self.home)

    def _session(self, session: int, since: int) -> list[str]:
        """Returns the keys that it has looked after."""
        stored = sessions.get(self.db, session)
        if stored is None:
            return []
        found = runs_of(self.db, stored, since) or list(last_runs(self.db, [session]).values())
        found = [each for each in presented(self.db, found, self.now) if each.run.last_at >= self._oldest]
        keys = [self._run(stored, each) for each in found if each.run.hook]
        recent = [each for each in found if each.run.last_at >= self.recent]
        for budget in budgets.run_budgets(self.config.budgets, recent):
            self._cross(budgets.budget_crossing(budget), stored)
        return [*keys, self._session_end(stored)]

    @property
    def _oldest(self) -> int:
        return self.now - limits.WATCHED_MS

    def _run(self, stored: Stored, found: StoredRun) -> str:
        run, key = found.run, f"run:{found.run.id}"
        # The board knows what is usual. Its run can be a moment older than this one.
        card = next((card for card in self.board.cards if card.run.id == run.id), None)
        if card and not run.stuck and card.run.last_at == run.last_at:
            run.stuck = card.run.stuck
        before = announced.get(self.db, key, Told)
        told = msgspec.structs.replace(before, stuck=[*before.stuck]) if before else Told(run.started_at)
        if news := changes(run, told, self.now):
            row = msgspec.structs.asdict(run_row(found))
            fields = {name: value for name, value in row.items() if name not in _NOT_FOR_REPORTERS}
            for change in news:
                reason = {"reason": change.reason} if change.reason else {}
                ended_at = None if change.state in OPEN else row["ended_at"]
                about = {"run_id": run.id, "state": change.state, "ended_at": ended_at, **reason}
                self._tell(change.name, fields | about, stored, change.at)
        pending = Pending.OPEN if run.state in OPEN else Pending.NO
        if run.state not in OPEN and told.state != run.state:
            pending = Pending.SETTLING
            self.due.append(settles_at(run))
        if news or pending is not Pending.OPEN:
            announced.put(self.db, key, told, self.now, stored.id, pending)
        return key

    def _note_session_end(self, session: int, facts: Facts) -> None:
        for event in facts.events:
            if event.kind == "process_gone" or (event.kind == "session_end" and event.hook):
                key, reason = f"session:{session}", event.detail if event.hook else event.kind
                known = announced.get(self.db, key, _SessionEnd)
                # Gemini says so three times.
                if known is None or event.at - known.at > limits.SETTLE_MS:
                    announced.put(
                        self.db, key, _SessionEnd(event.at, reason), self.now, session, Pending.SETTLING
                    )

    def _session_end(self, stored: Stored) -> str:
        """The client writes its own total as it exits, so the counts are left to settle too."""
        key = f"session:{stored.id}"
        end = announced.get(self.db, key, _SessionEnd)
        if end is None or (key, stored.id, Pending.SETTLING) not in announced.pending(self.db):
            return key
        if settling(end.at + limits.SETTLE_MS, self.now):
            self.due.append(end.at + limits.SETTLE_MS)
            return key
        total = Tally(tallies(self.db, Selection(session=stored.id)).values()).fields()
        priced = total["requests"] > total["unpriced_requests"]
        fields = {name: total[name] if total["requests"] else None for name in BUCKETS}
        fields |= {name: total[name] for name in ("requests", "unpriced_models", "lower_bound")}
        fields |= {"cost_usd": total["cost_usd"] if priced else None, "reason": end.reason}
        self._tell("session.ended", fields, stored, end.at)
        announced.put(self.db, key, end, self.now, stored.id)
        announced.prune(self.db, self.now - limits.ANNOUNCED_MS)
        return key

    def _cross(self, crossing: budgets.Crossing | None, stored: Stored | None, resets_at: int = 0) -> None:
        """Of two thresholds that are crossed at once, only the higher is told."""
        if crossing is None:
            return
        level, told_resets_at = announced.get(self.db, crossing.key, tuple[int, int]) or (0, 0)
        if crossing.level > level or resets_at - told_resets_at > limits.SAME_WINDOW_MS:
            self._tell(crossing.name, crossing.fields, stored, self.now)
            announced.put(self.db, crossing.key, (crossing.level, resets_at), self.now)
