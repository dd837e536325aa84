"""Makes a session's rows and runs again from the facts in the log."""

from collections.abc import Iterator

from runglass import limits
from runglass.facts.merge import between
from runglass.facts.model import Facts
from runglass.ledger.derive import derive
from runglass.ledger.remainder import inherited_total, side_calls
from runglass.pricing.table import Prices
from runglass.runs.machine import derive_runs
from runglass.runs.model import Run, RunFacts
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
        if stored := sessions.get(db, id):
            rederive(db, stored, prices)


def runs_from(db: Database, stored: Stored, started_at: int) -> Iterator[tuple[RunFacts, Run | None]]:
    """A session's runs, from at latest the one that started then, each with the run before it."""
    cut, previous = derived.restart_point(db, stored, started_at + limits.WITNESS_SKEW_MS)
    for each in derive_runs(between(log.facts_of(db, stored, cut), cut), previous):
        yield each, previous
        previous = each.run
