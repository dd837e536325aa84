"""What of a session may go to the team. Uploads and `runglass shared` both come through here."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from runglass import limits
from runglass.capture.policy import Policy
from runglass.config import Config
from runglass.facts.events import Event
from runglass.facts.merge import LISTS
from runglass.facts.model import Facts, Session
from runglass.projects import selects
from runglass.store import sessions
from runglass.store.database import Database
from runglass.store.sessions import Stored
from runglass.team.membership import Consent
from runglass.team.wire import size_of

_HASHED = re.compile("#[0-9a-f]{16}")


class Allowance(NamedTuple):
    """What may be sent of one session."""

    session: Session  # As the team sees it.
    since: int
    prompts_since: int | None
    totals: bool


class Sharing:
    def __init__(self, shares: Mapping[str, Consent], config: Config, policy: Policy) -> None:
        self.shares, self.config, self.policy = shares, config, policy

    def allowance(self, db: Database, stored: Stored) -> Allowance | None:
        session = stored.session
        given = [c for pattern, c in self.shares.items() if selects([pattern], session, self.policy)]
        if not given or selects(self.config.exclude, session, self.policy):
            return None
        since = min(consent.since for consent in given)
        times = [max(c.since, c.prompts_since) for c in given if c.prompts_since is not None]
        prompts_since = min(times, default=None) if self.policy.prompts else None
        # Built field by field, so that nothing about this machine or its config goes along.
        seen = Session(
            session.agent,
            session.id,
            max(session.at, since),
            project=self._name(session.project),
            parent=session.parent,
            version=session.version,
            entrypoint=session.entrypoint,
            title=session.title if prompts_since is not None and session.at >= prompts_since else None,
        )
        return Allowance(seen, since, prompts_since, session.at >= since and self._parent_shared(db, stored))

    def _parent_shared(self, db: Database, stored: Stored) -> bool:
        """A session's own total counts from its start, and a fork's from its parent's start."""
        session, seen = stored.session, {stored.session.id}
        while session.parent and session.parent not in seen:
            seen.add(session.parent)
            if not (parent := sessions.find(db, stored.member, session.agent, session.parent)):
                return False
            session = parent.session
            if not any(
                session.at >= consent.since and selects([pattern], session, self.policy)
                for pattern, consent in self.shares.items()
            ):
                return False
        return True

    def records(self, allowed: Allowance, facts: Facts) -> Iterator[Facts]:
        """The facts that may be sent, in pieces of one record each."""
        since = allowed.since
        kept = Facts(
            allowed.session,
            [self._event(event, allowed) for event in facts.events if event.at >= since],
            [tool for tool in facts.tools if tool.at >= since],
            [request for request in facts.requests if request.at >= since],
            facts.totals if allowed.totals else [],
            facts.horizon,
        )
        if self.policy.minimal:  # History from before the user chose it still has names.
            kept.requests = [replace(r, branch=self._name(r.branch)) for r in kept.requests]
            kept.tools = [
                replace(tool, files=tuple(replace(use, path=self._name(use.path)) for use in tool.files))
                for tool in kept.tools
            ]
        return pieces(kept, limits.RECORD_FACTS)

    def _event(self, event: Event, allowed: Allowance) -> Event:
        prompt = event.prompt
        if prompt and prompt.text and (allowed.prompts_since is None or event.at < allowed.prompts_since):
            prompt = replace(prompt, text="")
        return replace(event, prompt=prompt, branch=self._name(event.branch), commit=self._name(event.commit))

    def _name(self, name: str | None) -> str | None:
        return (
            self.policy.hashed(name) if name and self.policy.minimal and not _HASHED.fullmatch(name) else name
        )


def pieces(facts: Facts, size: int) -> Iterator[Facts]:
    """In the order of time, so that the server works on each run about once."""
    if size_of(facts) <= size:
        yield from [facts] if size_of(facts) else []
        return
    ordered = sorted(((name, fact) for name in LISTS for fact in getattr(facts, name)), key=lambda f: f[1].at)
    for start in range(0, len(ordered), size):
        piece = Facts(facts.session, horizon=facts.horizon)
        for name, fact in ordered[start : start + size]:
            getattr(piece, name).append(fact)
        yield piece
