"""Deletes facts with all that came of them, and refuses them from then on."""

import json
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from runglass import limits
from runglass.facts.merge import every, select
from runglass.facts.model import Facts
from runglass.facts.refusal import Refusal
from runglass.ledger import copies, refusing
from runglass.ledger.rebuild import rederive, rederive_forks
from runglass.pricing.table import Prices
from runglass.store import (
    announced,
    claims,
    derived,
    forecast,
    log,
    outbox,
    refusals,
    sessions,
    shared,
    traces,
)
from runglass.store.claims import FORGOTTEN, Claim
from runglass.store.database import LOCAL, Database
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
        erased = [stored for stored in chosen if _erase(db, stored, [period], named, prices)]
        if not named and not refusal.prompts_only:
            traces.delete_readings(db, member, period.since, period.until)
            if member == LOCAL:
                log.delete_general(db, period.since, period.until)
        _clear_traces(db, member, erased, named, prices)
        heard = any(log.FORGET in cursor.kinds for cursor in outbox.cursors(db).values())
        # Retention may have taken sessions here that a team's server still has.
        told = tuple(sorted({*refusal.sessions, *shared.of_projects(db, refusal.projects)}))
        if tell_team and heard and (told or not named):
            body = msgspec.msgpack.encode(replace(refusal, sessions=told, projects=()))
            log.append(db, log.FORGET, None, 0, body)
    return len(erased)


def enforce(db: Database, member: int, prices: Prices) -> None:
    """Deletes what refusals cover that came from another store."""
    with db.transaction(member):
        erased = []
        for id in sessions.ids(db, member):
            if stored := sessions.get(db, id):
                periods = refusals.periods(db, member, stored.session.id, stored.session.project)
                if _erase(db, stored, periods, True, prices):
                    erased.append(stored)
        _clear_traces(db, member, erased, True, prices)


def concerned(db: Database, member: int, refusal: Refusal) -> list[Stored]:
    """The sessions that may hold something that it covers."""
    if not refusal.sessions and not refusal.projects:
        ids = traces.sessions_before(db, member, refusal.period[1] + limits.WITNESS_SKEW_MS)
        return [stored for id in ids if (stored := sessions.get(db, id))]
    found = [each for id in refusal.sessions for each in sessions.named(db, member, "session_id", id)]
    found += [each for name in refusal.projects for each in sessions.named(db, member, "project", name)]
    return list({stored.id: stored for stored in found}.values())


def loss(db: Database, stored: Stored, periods: Sequence[Period]) -> tuple[Facts, Facts | None] | None:
    """A session's facts and what is left of them, if it loses any. None is left if the session goes too."""
    since = min((period.since for period in periods), default=limits.MAX_TIME_MS)
    if stored.session.at < since and not log.entries(db, stored.id, since):
        return None
    old = log.sightings(db, stored)
    old.horizon = max([stored.session.at, *(fact.at for fact in every(old))])
    new = refusing.disowned(db, stored.member, refusing.allowed(old, periods, stored.session.at))
    whole = refusing.of_facts(periods)
    if not any(every(new)) and (any(every(old)) or refusing.covered(whole, stored.session.at)):
        return old, None
    return None if new == old else (old, new)


def _erase(db: Database, stored: Stored, periods: Sequence[Period], named: bool, prices: Prices) -> bool:
    found = loss(db, stored, periods)
    _withhold(db, stored, periods, found[0] if found else Facts(stored.session))
    if found is None:
        return False
    old, new = found
    kept = {fact.key for fact in every(new)} if new else set()
    gone = [key for key, fact in copies.claimed(old) if fact.key not in kept]
    if named:
        claims.put(db, stored.member, dict.fromkeys(gone, Claim(FORGOTTEN, 0, 0)))
        if old.session.title and not (new and new.session.title):
            refusals.add_title(db, stored.member, old.session.title)
    else:  # Copies have the same times, so the refusal covers them.
        claims.delete(db, stored.member, gone)
    runs = traces.run_ids(db, stored.id)
    if new is not None:
        _keep_only(db, stored, new, prices)
    else:
        delete_session(db, stored)
    if stored.member == LOCAL:
        traces.delete_announced(db, runs - traces.run_ids(db, stored.id))
    rederive_forks(db, stored, prices)
    return True


def delete_session(db: Database, stored: Stored) -> None:
    """With its facts and its rows. Its claims and refusing it are the caller's."""
    derived.remove(db, stored)
    log.delete_session(db, stored.id)
    announced.delete_session(db, stored.id)
    sessions.delete(db, stored.id)


def _keep_only(db: Database, stored: Stored, new: Facts, prices: Prices) -> None:
    kept = {fact.key for fact in every(new)}
    prompts = {event.key: event.prompt for event in new.events}

    def thinned(entry: Facts) -> Facts:
        left = select(entry, lambda fact: fact.key in kept)
        left.events = [replace(event, prompt=prompts[event.key]) for event in left.events]
        return left

    log.rewrite(db, stored.id, thinned)
    total_at = new.totals[-1].at if new.totals else None
    rederive(db, sessions.save(db, stored.member, new.session, total_at), prices)


def _withhold(db: Database, stored: Stored, periods: Sequence[Period], old: Facts) -> None:
    """Takes what is forgotten out of the events that wait for reporters."""
    whole = refusing.of_facts(periods)
    # An event about a run, such as its end, quotes the prompt from an earlier time.
    texts = {e.prompt.text for e in old.events if e.prompt and refusing.covered(periods, e.at)}
    for seq, at, body in traces.deliveries(db, stored.id):
        if refusing.covered(whole, at):
            log.delete(db, [seq])
            continue
        event, raw = json.loads(body)
        quotes = event.get("prompt") or raw is not None  # Any raw payload can quote a prompt.
        if quotes and (refusing.covered(periods, at) or event.get("prompt") in texts):
            event |= {"prompt": None} if "prompt" in event else {}
            traces.rewrite_delivery(db, seq, json.dumps([event, None]).encode())


def _clear_traces(db: Database, member: int, erased: list[Stored], named: bool, prices: Prices) -> None:
    if not erased:
        return
    forecast.clear(db, member)
    if member == LOCAL:
        traces.rewind_bookmarks(db)
    if named:
        ids, titles = {each.session.id for each in erased}, {each.session.title for each in erased}
        for id in traces.heirs(db, member, ids, titles):
            if (heir := sessions.get(db, id)) is not None:
                old = log.sightings(db, heir)
                if (new := refusing.disowned(db, member, old)) != old:
                    _keep_only(db, heir, new, prices)
