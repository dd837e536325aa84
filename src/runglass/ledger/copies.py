"""Forks and resumed sessions copy history. Each copied fact is kept once, in the session that made it.

Requests, prompts and compactions are claimed by key. The other facts of a transcript go with the latest
claimed fact before them in their thread, which keeps the table of claims small. What a hook saw is never
a copy.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from operator import itemgetter
from typing import NamedTuple

from runglass import limits
from runglass.facts.events import Event
from runglass.facts.merge import select
from runglass.facts.model import Facts, Request, Session
from runglass.store import claims, sessions
from runglass.store.claims import FORGOTTEN, Claim
from runglass.store.database import Database
from runglass.store.keys import key_of
from runglass.store.sessions import Stored

_CLAIMED = ("prompt", "compaction_start", "compaction_end")


def claimed(facts: Facts) -> Iterator[tuple[int, Request | Event]]:
    events = [event for event in facts.events if event.kind in _CLAIMED and not event.hook]
    both: list[Request | Event] = [*events, *facts.requests]
    for fact in both:
        # A key that holds only within its session differs in a copy, but the fact's time does not.
        stem, scoped, _ = fact.key.partition("@")
        yield key_of(f"{stem} {fact.at}" if scoped else stem), fact


def going_with(facts: Facts, keys: Collection[int]) -> set[str]:
    """The keys of the facts with these claims, and of those that follow them."""
    line: list[tuple[int, int, int | None, str, str | None]] = [
        (fact.at, 0, key, fact.key, fact.subagent) for key, fact in claimed(facts)
    ]
    line += [
        (e.at, 1, None, e.key, e.subagent) for e in facts.events if not e.hook and e.kind not in _CLAIMED
    ]
    line += [(call.at, 1, None, call.key, call.subagent) for call in facts.tools if not call.hook]
    going: dict[str | None, bool] = {}
    found = set()
    for _, _, claim, key, thread in sorted(line, key=itemgetter(0, 1)):
        if claim is not None:
            going[thread] = claim in keys
        if going.get(thread, going.get(None)):
            found.add(key)
    return found


class Settled(NamedTuple):
    own: Facts
    earliest: int  # The first time at which one of its own facts has been seen, now or before.
    passed_on: dict[int, list[Request]]  # By session: a copy can have a later count than the original.
    taken: dict[int, set[int]]  # By session: the claims that it held until now.
    doubtful: set[int]  # Sessions that share history, where nothing says which is the fork.


def settle(db: Database, stored: Stored, facts: Facts) -> Settled:
    """Claims what is this session's."""
    shown = list(claimed(facts))
    held = claims.find(db, stored.member, (key for key, _ in shown))
    rivals = {id: sessions.get(db, id) for id in {c.session for c in held.values()} - {stored.id, FORGOTTEN}}
    won: dict[int, Claim] = {}
    lost: set[int] = set()
    passed_on: dict[int, list[Request]] = defaultdict(list)
    taken: dict[int, set[int]] = defaultdict(set)
    doubtful: set[int] = set()
    earliest = limits.MAX_TIME_MS
    for key, fact in shown:
        claim = held.get(key)
        if claim is None or claim.session == stored.id:
            if claim is None or fact.at < claim.at:
                won[key] = Claim(stored.id, fact.at, claim.horizon if claim else facts.horizon)
            earliest = min(earliest, claim.at if claim else fact.at)
            continue
        rival = rivals.get(claim.session)
        if rival and _made_it(stored.session, facts.horizon, rival.session, claim.horizon):
            won[key] = Claim(stored.id, fact.at, facts.horizon)
            taken[rival.id].add(key)
            maker, copier, horizon = stored, rival, claim.horizon
        else:
            lost.add(key)
            if rival is None:
                doubtful.add(stored.id)
                continue
            if isinstance(fact, Request) and "@" not in fact.key:
                passed_on[rival.id].append(fact)
            maker, copier, horizon = rival, stored, facts.horizon
        if horizon < limits.MAX_TIME_MS:
            doubtful |= {maker.id, copier.id}
    claims.put(db, stored.member, won)
    if lost:
        foreign = going_with(facts, lost)
        facts = select(facts, lambda fact: fact.key not in foreign)
    return Settled(facts, earliest, passed_on, taken, doubtful)


def bury(db: Database, member: int, refused: Facts) -> dict[int, set[int]]:
    """Marks facts as forgotten. Returns, by session, the claims of the forks that had copied them."""
    keys = [key for key, _ in claimed(refused)]
    held = claims.find(db, member, keys)
    taken: dict[int, set[int]] = defaultdict(set)
    for key, claim in held.items():
        holder = sessions.get(db, claim.session)
        if holder and _made_it(refused.session, refused.horizon, holder.session, claim.horizon):
            taken[holder.id].add(key)
    buried = {key for key in keys if key not in held}.union(*taken.values())
    claims.put(db, member, dict.fromkeys(buried, Claim(FORGOTTEN, 0, 0)))
    return taken


def _made_it(one: Session, horizon: int, other: Session, others_horizon: int) -> bool:
    if one.id == other.parent or other.id == one.parent:
        return one.id == other.parent
    return (horizon, one.id) < (others_horizon, other.id)
