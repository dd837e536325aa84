"""The short way into the store for a session that is new, with the work done in an import worker."""

from msgspec import Struct
from msgspec.structs import replace

from runglass.facts.merge import LISTS, joined
from runglass.facts.model import Facts, Session
from runglass.ledger import copies, refusing
from runglass.ledger.derive import derive
from runglass.ledger.rebuild import rederive_forks
from runglass.ledger.record import admit
from runglass.ledger.remainder import side_calls
from runglass.pricing.table import Prices
from runglass.store import claims, derived, log, refusals, sessions
from runglass.store.database import Database
from runglass.store.derived import Derived


class Prepared(Struct):
    """A session's facts, made ready by an import worker in case they are the first of it."""

    session: Session
    body: bytes
    horizon: int
    last_at: int
    total_at: int | None
    claims: dict[int, int]
    derived: Derived


def prepare(facts: Facts, prices: Prices) -> Prepared:
    """`facts` are merged."""
    last_at = max((some[-1].at for name in LISTS if (some := getattr(facts, name))), default=facts.session.at)
    facts.horizon = facts.horizon or last_at
    whole = joined(facts)
    return Prepared(
        facts.session,
        log.entry_of(facts),
        facts.horizon,
        last_at,
        facts.totals[-1].at if facts.totals else None,
        {key: fact.at for key, fact in copies.claimed(facts)},
        derive(whole, None, prices, side_calls(whole)),
    )


def record_prepared(db: Database, member: int, ready: Prepared, prices: Prices) -> set[int]:
    """As `record`, in the caller's transaction, and with little work if the session is new and its own."""
    session = ready.session
    if session.title and not session.parent:
        session = refusing.disowned(db, member, Facts(session)).session
    if not (
        session.parent
        or sessions.find(db, member, session.agent, session.id)
        or any(
            until > session.at for _, until, _ in refusals.periods(db, member, session.id, session.project)
        )
    ):
        stored = sessions.save(db, member, session, ready.total_at)
        if claims.add(db, member, stored.id, ready.claims, ready.horizon):
            log.append(db, log.FACTS, stored.id, ready.last_at, ready.body)
            derived.replace(db, stored, 0, ready.derived)
            return {stored.id} | (rederive_forks(db, stored, prices) if ready.total_at else set())
    return admit(db, member, replace(log.unpack(ready.body), session=session), prices)[1]
