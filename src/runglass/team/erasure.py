"""Deleting on a team's server: what a member takes back, what is too old, and a whole member."""

from collections.abc import Callable

from runglass.facts.refusal import Refusal
from runglass.ledger.forget import delete_session, forget
from runglass.pricing.watching import Terms
from runglass.store import forecast, heard, members, retention, sessions, upkeep
from runglass.store.database import Database
from runglass.store.members import Member
from runglass.team import accounts
from runglass.team.repricing import note_writer


def erase(db: Database, member: int, refusal: Refusal, terms: Terms) -> None:
    with db.transaction(member):
        if forget(db, member, refusal, terms.prices, tell_team=False):
            note_writer(db, member, terms)
            upkeep.sweep_alerts_of(db, member)


def retain(db: Database, terms: Terms, now: int, goes_on: Callable[[], bool]) -> None:
    """What is deleted is also refused, so that no machine's backfill brings it back."""
    if (until := retention.due(db, terms.config.retention_days, now)) is None:
        return
    for member in members.names(db):
        if not goes_on():
            return
        with db.transaction(member):
            if members.get(db, member):
                erase(db, member, Refusal(until=until), terms)
    retention.note_applied(db, until)


def delete_member(db: Database, member: Member, now: int) -> None:
    """The member goes last: if this is cut short they are still listed, and can be deleted again."""
    accounts.remove(db, member, now)
    for id in sessions.ids(db, member.id):
        with db.transaction(member.id):
            _delete_session(db, id)
    with db.transaction(), db.transaction(member.id):
        # An admin may have invited them back meanwhile.
        accounts.remove(db, member, now)
        for id in sessions.ids(db, member.id):
            _delete_session(db, id)
        forecast.clear(db, member.id)
        members.delete(db, member.id)
    heard.sweep(db)


def _delete_session(db: Database, id: int) -> None:
    if stored := sessions.get(db, id):
        delete_session(db, stored)
