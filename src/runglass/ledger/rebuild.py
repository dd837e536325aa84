"""Makes a session's derived rows again from all of its facts."""

from runglass.facts.model import Facts
from runglass.ledger.derive import derive
from runglass.ledger.remainder import inherited_total, side_calls
from runglass.pricing.table import Prices
from runglass.store import derived, log, sessions
from runglass.store.database import Database
from runglass.store.sessions import Stored


def rederive(db: Database, stored: Stored, prices: Prices, facts: Facts | None = None) -> None:
    """`facts`, if given, are what `log.facts_of` would read."""
    facts = facts or log.facts_of(db, stored)
    session, inherited = stored.session, None
    if facts.totals and session.parent:
        parent = sessions.find(db, stored.member, session.agent, session.parent)
        inherited = inherited_total(facts, log.facts_of(db, parent)) if parent else None
    derived.replace(db, stored, 0, derive(facts, None, prices, side_calls(facts, inherited)))


def rederive_forks(db: Database, parent: Stored, prices: Prices) -> set[int]:
    """A fork's side calls depend on its parent's total."""
    forks = [fork for fork in sessions.forks(db, parent) if fork.total_at is not None]
    for fork in forks:
        rederive(db, fork, prices)
    return {fork.id for fork in forks}


def rederive_all(db: Database, member: int, prices: Prices) -> None:
    for id in sessions.ids(db, member):
        with db.transaction(member):
            if stored := sessions.get(db, id):
                rederive(db, stored, prices)
