"""The one way in which facts enter the store. Recording is idempotent and independent of order."""

from msgspec.structs import replace

from runglass import limits
from runglass.facts.merge import every, merge, merge_sessions, part, select
from runglass.facts.model import Facts, Request, Session
from runglass.ledger import copies, refusing
from runglass.ledger.rebuild import rederive, rederive_forks
from runglass.ledger.tail import Tail, Tails
from runglass.pricing.table import Prices
from runglass.store import claims, derived, log, refusals, sessions
from runglass.store.database import Database
from runglass.store.sessions import Stored

_tails = Tails()


def record(db: Database, member: int, facts: Facts, prices: Prices) -> set[int]:
    """Returns the sessions that changed."""
    with db.transaction(member):
        return admit(db, member, facts, prices)[1]


def admit(db: Database, member: int, facts: Facts, prices: Prices) -> tuple[Stored | None, set[int]]:
    """As `record`, in the caller's transaction. Also returns the session, unless all of this is refused."""
    facts = refusing.disowned(db, member, merge([facts]))
    facts.horizon = facts.horizon or max((fact.at for fact in every(facts)), default=facts.session.at)
    before = sessions.find(db, member, facts.session.agent, facts.session.id)
    known = merge_sessions(before.session, facts.session) if before else facts.session
    if periods := refusals.periods(db, member, known.id, known.project):
        _bury(db, member, facts, prices)
        offered, facts = any(every(facts)), refusing.allowed(facts, periods, known.at)
        whole = refusing.of_facts(periods)
        if not any(every(facts)) and (offered or refusing.covered(whole, facts.session.at)):
            return None, set()
        known = merge_sessions(before.session, facts.session) if before else facts.session
    stored = before if before and before.session == known else _save(db, member, known, before)

    settled = copies.settle(db, stored, facts)
    stored, changed = _append(db, stored, settled.own, prices, settled.earliest, before)
    for id, requests in settled.passed_on.items():
        if maker := sessions.get(db, id):
            held = claims.find(
                db, member, (key for key, _ in copies.claimed(Facts(known, requests=requests)))
            )
            earliest = min(claim.at for claim in held.values())
            changed |= _append(db, maker, Facts(maker.session, requests=requests), prices, earliest, maker)[1]
    for id, keys in settled.taken.items():
        changed |= _take_over(db, stored, id, keys, prices)
    for id in settled.doubtful:
        if (sharer := sessions.get(db, id)) and sharer.session.parent is None:
            sharer = _save(db, member, replace(sharer.session, parent=""), sharer)
            if sharer.total_at is not None:
                rederive(db, sharer, prices)
    return stored, changed


def _save(db: Database, member: int, session: Session, before: Stored | None) -> Stored:
    return sessions.save(db, member, session, before.total_at if before else None)


def _append(
    db: Database, stored: Stored, facts: Facts, prices: Prices, earliest: int, before: Stored | None
) -> tuple[Stored, set[int]]:
    """Logs what is new, and derives again from the latest start of a run that it cannot have touched."""
    renamed = before is None or _names(before.session) != _names(stored.session)
    if not renamed and not any(every(facts)):
        return stored, set()
    earliest = min([earliest, *(fact.at for fact in every(facts))])
    whole = before is None or bool(facts.totals) or before.session.parent != stored.session.parent
    cut, previous = (0, None) if whole else derived.restart_point(db, stored, earliest)
    while True:
        tail = _tails.take(db, stored, cut, previous)
        news, first_at, last_at = tail.news_in(replace(facts, session=stored.session))
        whole = whole or _moves_side_calls(stored, tail, first_at)
        # A call that has no name yet can be the end of one whose start lies further back.
        if not cut or (not whole and first_at >= cut and all(call.name for call in news.tools)):
            break
        cut, previous = 0, None
    if not renamed and not any(every(news)):
        _tails.keep(stored, tail)
        return stored, set()

    tail.append(db, stored, replace(news, horizon=facts.horizon), last_at or facts.session.at)
    if news.totals:
        stored = sessions.save(db, stored.member, stored.session, tail.facts().totals[-1].at)
    if whole:
        rederive(db, stored, prices, tail.facts())
        return stored, {stored.id} | (
            set() if stored.total_at is None else rederive_forks(db, stored, prices)
        )
    derived.replace(db, stored, cut, tail.rows(prices))
    _tails.keep(stored, tail)
    return stored, {stored.id}


def _moves_side_calls(stored: Stored, tail: Tail, first_at: int) -> bool:
    """A client's own total counts the requests up to the next prompt, and the rest of it is side calls."""
    if stored.total_at is None or first_at == limits.MAX_TIME_MS:
        return False
    if tail.previous and tail.previous.prompt and tail.previous.started_at > stored.total_at:
        return False
    return all(event.kind != "prompt" for event in part(tail.facts().events, stored.total_at + 1, first_at))


def _names(session: Session) -> tuple[object, ...]:
    return session.project, session.title, session.parent, session.matches


def _take_over(db: Database, maker: Stored, copier: int, keys: set[int], prices: Prices) -> set[int]:
    """Moves facts from the session that was read first, but had only copied them."""
    requests = [request for request in _strip(db, copier, keys, prices) if "@" not in request.key]
    return {copier} | _append(db, maker, Facts(maker.session, requests=requests), prices, 0, maker)[1]


def _strip(db: Database, session: int, keys: set[int], prices: Prices) -> list[Request]:
    """Removes the facts with these claims from a session, and returns the requests among them."""
    if (stored := sessions.get(db, session)) is None:
        return []
    held = log.sightings(db, stored)
    going = copies.going_with(held, keys)
    log.rewrite(db, stored.id, lambda entry: select(entry, lambda fact: fact.key not in going))
    rederive(db, stored, prices)
    return [request for request in held.requests if request.key in going]


def _bury(db: Database, member: int, facts: Facts, prices: Prices) -> None:
    """A forgotten session may go on. What it then makes must not come in through a fork's copy either."""
    whole = refusing.of_facts(refusals.naming(db, member, "session", facts.session.id))
    if whole:
        refused = select(facts, lambda fact: refusing.covered(whole, fact.at))
        for copier, keys in copies.bury(db, member, refused).items():
            _strip(db, copier, keys, prices)
