"""Deletes facts with all that came of them, and refuses them from then on."""

import msgspec
from msgspec.structs import replace

from runglass import limits
from runglass.facts.merge import every, merge, select
from runglass.facts.model import Facts
from runglass.facts.refusal import Refusal
from runglass.ledger import copies, refusing
from runglass.ledger.rebuild import rederive, rederive_forks
from runglass.pricing.table import Prices
from runglass.store import announced, claims, derived, forecast, log, outbox, refusals, sessions
from runglass.store.claims import FORGOTTEN, Claim
from runglass.store.database import Database
from runglass.store.refusals import Period
from runglass.store.sessions import Stored


def forget(db: Database, member: int, refusal: Refusal, prices: Prices, tell_team: bool = True) -> int:
    """Returns how many sessions lost something."""
    named = bool(refusal.sessions or refusal.projects)
    period = Period(*refusal.period, refusal.prompts_only)
    with db.transaction(member):
        chosen = concerned(db, member, refusal)
        if named:  # A later sighting of one of these sessions may not name its project.
            ids = {*refusal.sessions, *(stored.session.id for stored in chosen)}
            refusal = replace(refusal, sessions=tuple(sorted(ids)))
        refusals.add(db, member, refusal)
        count = sum(_erase(db, stored, period, named, prices) for stored in chosen)
        if not named and not refusal.prompts_only:
            log.delete(db, [seq for seq, _ in log.waiting(db, None, period.since, period.until)])
        if count:
            forecast.clear(db, member)
        heard = any(log.FORGET in cursor.kinds for cursor in outbox.cursors(db).values())
        if tell_team and heard and (refusal.sessions or not named):
            log.append(db, log.FORGET, None, 0, msgspec.msgpack.encode(replace(refusal, projects=())))
    return count


def concerned(db: Database, member: int, refusal: Refusal) -> list[Stored]:
    """The sessions that may hold something that it covers."""
    if not refusal.sessions and not refusal.projects:
        return sessions.begun_before(db, member, refusal.period[1] + limits.WITNESS_SKEW_MS)
    found = [each for id in refusal.sessions for each in sessions.named(db, member, "session_id", id)]
    found += [each for name in refusal.projects for each in sessions.named(db, member, "project", name)]
    return list({stored.id: stored for stored in found}.values())


def _erase(db: Database, stored: Stored, period: Period, named: bool, prices: Prices) -> bool:
    waiting = log.waiting(db, stored.id, period.since, period.until)
    log.delete(db, [seq for seq, body in waiting if not period.prompts_only or b"prompt" in bytes(body)])
    if not log.entries(db, stored.id, period.since) and stored.session.at < period.since:
        return False
    entries = log.entries(db, stored.id)
    old = merge([replace(facts, session=stored.session) for _, facts in entries] or [Facts(stored.session)])
    old.horizon = max([stored.session.at, *(fact.at for fact in every(old))])
    new = refusing.allowed(old, [period], stored.session.at)
    emptied = not period.prompts_only and not any(every(new))
    if new == old and not emptied:
        return False

    kept = {fact.key: fact for fact in every(new)}
    gone = [key for key, fact in copies.claimed(old) if fact.key not in kept]
    if named:
        claims.put(db, stored.member, dict.fromkeys(gone, Claim(FORGOTTEN, 0, 0)))
    else:  # Copies have the same times, so the refusal covers them.
        claims.delete(db, stored.member, gone)
    if emptied:
        derived.remove(db, stored)
        log.delete_session(db, stored.id)
        announced.delete_session(db, stored.id)
        sessions.delete(db, stored.id)
    else:
        for seq, entry in entries:
            left = select(entry, lambda fact: fact.key in kept)
            left.events = [replace(event, prompt=kept[event.key].prompt) for event in left.events]  # type: ignore[union-attr]
            if left != entry:
                log.rewrite(db, seq, left)
        stored = sessions.save(db, stored.member, new.session, new.totals[-1].at if new.totals else None)
        rederive(db, stored, prices)
    rederive_forks(db, stored, prices)
    return True
