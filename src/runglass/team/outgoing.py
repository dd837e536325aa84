"""Turns entries of the log into the records that go to the team."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from runglass import limits
from runglass.config import Config, policy_of
from runglass.facts.merge import every
from runglass.facts.refusal import Refusal
from runglass.home import Home
from runglass.runs.model import OPEN
from runglass.runs.present import present
from runglass.store import derived, log, sessions, shared
from runglass.store.database import Database
from runglass.store.outbox import Entry
from runglass.team.membership import Login
from runglass.team.sharing import Allowance, Sharing
from runglass.team.wire import Forget, Record


class Outgoing:
    """Only reads the store."""

    def __init__(self, db: Database, home: Home, config: Config, login: Login) -> None:
        self.db, self.server = db, login.url
        self.sharing = Sharing(login.shares, config, policy_of(home, config))
        self.caught_up: set[str] = set()  # Sessions whose earlier entries `records` has gone back for.
        self._allowances: dict[int, Allowance | None] = {}
        self._projects: dict[str, str] = {}

    def _allowance(self, session: int) -> Allowance | None:
        if session not in self._allowances:
            stored = sessions.get(self.db, session) if self.sharing.shares else None
            self._allowances[session] = stored and self.sharing.allowance(self.db, stored)
            if stored:
                self._projects[stored.session.id] = stored.session.project or ""
        return self._allowances[session]

    def _facts(self, allowed: Allowance, body: bytes) -> Iterator[Record]:
        return map(Record, self.sharing.records(allowed, log.unpack(body)))

    def session(self, session: int, through: int) -> Iterator[Record]:
        """All that may be sent of a session, up to a place in the log."""
        if allowed := self._allowance(session):
            for seq in shared.places(self.db, session, through):
                if body := shared.body(self.db, seq):
                    yield from self._facts(allowed, body)

    def records(self, entries: Sequence[Entry]) -> Iterator[Record]:
        for entry in entries:
            if entry.kind != log.FACTS:
                yield from self._forget(msgspec.msgpack.decode(entry.body, type=Refusal))
            elif entry.session is not None and (allowed := self._allowance(entry.session)):
                if entry.at < allowed.since:
                    continue
                # The cursor may have passed a session's first facts before its project was known.
                id = allowed.session.id
                if id not in self.caught_up and not shared.is_caught_up(self.db, self.server, id):
                    yield from self.session(entry.session, entry.seq - 1)
                    self.caught_up.add(id)
                yield from self._facts(allowed, entry.body)

    def _forget(self, refusal: Refusal) -> Iterator[Record]:
        sent = shared.session_ids(self.db, self.server)
        ids = sorted(sent.intersection(refusal.sessions) if refusal.sessions or refusal.projects else sent)
        for start in range(0, len(ids), limits.RECORD_FACTS):
            some = ids[start : start + limits.RECORD_FACTS]
            yield Record(forget=Forget(some, refusal.since, refusal.until, refusal.prompts_only))

    def sent_with(self, records: Iterable[Record]) -> Iterator[shared.Sent]:
        for facts in (record.facts for record in records if record.facts):
            times = [fact.at for fact in every(facts)]
            yield shared.Sent(facts.session.id, self._projects[facts.session.id], min(times), max(times))

    def alive(self, now: int) -> list[tuple[str, str]]:
        """The shared sessions with an open run. While there are none, the server hears nothing at all."""
        found = {
            (allowed.session.agent, allowed.session.id)
            for kept in derived.open_runs(self.db)
            if present(kept.run, now).state in OPEN
            and (allowed := self._allowance(kept.session))
            and kept.run.last_at >= allowed.since
        }
        return sorted(found)[: limits.RECORD_FACTS]
