"""Keeps every member's costs in line with the team's prices, while processes may differ on what those are.

A member's `derived_by` is the stamp of the terms that all their rows were made by, or says why none is.
It changes only under the member's lock.
"""

from collections.abc import Callable

from runglass.ledger import rules
from runglass.ledger.rebuild import rederive
from runglass.pricing.table import Prices
from runglass.pricing.watching import Terms
from runglass.store import members, sessions
from runglass.store.database import Database
from runglass.team import bounds
from runglass.team.environment import log

_MIXED = "mixed"


def _under_way(terms: Terms) -> str:
    return f"becoming {rules.stamp(terms.prices)}"


def _derived_by(db: Database, member: int) -> str | None:
    found = members.get(db, member)
    return found.derived_by if found else None


def note_writer(db: Database, member: int, terms: Terms) -> None:
    """Called in each transaction that derives rows of the member."""
    before = _derived_by(db, member)
    if before not in (rules.stamp(terms.prices), _under_way(terms), _MIXED):
        members.change(db, member, derived_by=rules.stamp(terms.prices) if before is None else _MIXED)


class _NoPrices(Prices):
    def tariff(self, model: str) -> None:
        return None


def _reprice_session(db: Database, member: int, id: int, mark: str, prices: Prices | None) -> bool:
    """False if the member's mark is another by now."""
    with db.transaction(member), bounds.overflow_as_excess():
        if _derived_by(db, member) != mark:
            return False
        if stored := sessions.get(db, id):
            rederive(db, stored, prices or _NoPrices())
            if prices:
                bounds.check(db, member, id)
    return True


def reprice(db: Database, terms: Terms, goes_on: Callable[[], bool]) -> None:
    """One session to a transaction, so that uploads go on meanwhile."""
    mark = _under_way(terms)
    for member in members.outdated(db):
        if not goes_on():
            return
        with db.transaction(member):
            members.change(db, member, derived_by=mark)
        for id in sessions.ids(db, member):
            if not goes_on():
                return
            try:
                ours = _reprice_session(db, member, id, mark, terms.prices)
            except bounds.Excess as excess:
                log.error("Session %d is left without prices, since with them %s.", id, excess)
                ours = _reprice_session(db, member, id, mark, None)
            if not ours:
                break  # A process with other terms has written. The next round starts over.
        with db.transaction(member):
            members.swap_derived_by(db, member, mark, rules.stamp(terms.prices))
