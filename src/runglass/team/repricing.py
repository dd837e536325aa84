"""Keeps every member's costs in line with the team's prices, while processes may differ on what those are.

A member's `derived_by` is the stamp of the terms that all their rows were made by, or says why none is.
It changes only under the member's lock.
"""

from collections.abc import Callable

from runglass.ledger import rules
from runglass.ledger.rebuild import rederive
from runglass.pricing.watching import Terms
from runglass.store import members, sessions
from runglass.store.database import Database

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
            with db.transaction(member):
                if _derived_by(db, member) != mark:
                    break  # A process with other terms has written. The next round starts over.
                if stored := sessions.get(db, id):
                    rederive(db, stored, terms.prices)
        with db.transaction(member):
            members.swap_derived_by(db, member, mark, rules.stamp(terms.prices))
