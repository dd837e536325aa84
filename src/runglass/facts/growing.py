"""One session's merged facts as more come, each at a cost that does not depend on how many are held."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from runglass import limits
from runglass.facts.merge import LISTS, MINTED, Keyed, between, every, joined, merge, part
from runglass.facts.model import Facts, Request


class News(NamedTuple):
    """The facts that differ, and the first and the last time that they, their old selves or twins have."""

    facts: Facts
    first_at: int
    last_at: int


class Growing:
    def __init__(self, merged: Facts) -> None:
        self._merged = merged
        self._first_at: dict[str, int] = {}  # By key, and by the request id that two witnesses share.
        self._minted = False
        self._unhooked: set[str] = set()
        self._note(merged)
        self.facts = between(joined(merged), 0)  # What readers want.

    def news_in(self, more: Facts) -> News:
        """`more` are merged."""
        old = between(self._merged, self._reach(every(more)))
        new = merge([replace(old, session=more.session), more])
        news, times = Facts(more.session), []
        for name in LISTS:
            known = {fact.key: fact for fact in getattr(old, name)}
            differing = [fact for fact in getattr(new, name) if known.get(fact.key) != fact]
            setattr(news, name, differing)
            times += [fact.at for fact in differing] + [known[f.key].at for f in differing if f.key in known]
        return News(news, min([self._reach(news.requests), *times]), max(times, default=0))

    def add(self, more: Facts) -> int:
        """Returns the time before which `facts` have not changed."""
        since, keys = self._reach(every(more)), {fact.key for fact in every(more)}
        old = between(self._merged, since)
        new = merge([replace(old, session=more.session), more])
        _splice(self._merged, since, new)
        was_transcribed = bool(self._unhooked)
        self._note(new)
        since = min(since, self._reach(request for request in old.requests if request.key in keys))
        if self._minted and bool(self._unhooked) != was_transcribed:
            since = 0
        # Another request in between can have its twin further back.
        whole = between(self._merged, min(since, self._reach(part(self._merged.requests, since))))
        _splice(self.facts, since, between(joined(whole, bool(self._unhooked)), since))
        return since

    def _reach(self, facts: Iterable[Keyed]) -> int:
        """The earliest time at which one of these is known, by any witness."""
        since, known = limits.MAX_TIME_MS, self._first_at.get
        for fact in facts:
            since = min(since, fact.at, known(fact.key, since))
            if isinstance(fact, Request) and fact.request_id:
                since = min(since, known(fact.request_id, since))
        return since

    def _note(self, facts: Facts) -> None:
        first_at = self._first_at
        names = [(fact.key, fact.at) for fact in every(facts)]
        for name, at in names + [(r.request_id, r.at) for r in facts.requests if r.request_id]:
            if at < first_at.setdefault(name, at):
                first_at[name] = at
        self._minted = self._minted or any(call.key.startswith(MINTED) for call in facts.tools)
        self._unhooked.difference_update(call.key for call in facts.tools if call.hook)
        self._unhooked.update(call.key for call in facts.tools if not call.hook)


def _splice(facts: Facts, since: int, later: Facts) -> None:
    for name in LISTS:
        held = getattr(facts, name)
        held[len(held) - len(part(held, since)) :] = getattr(later, name)
