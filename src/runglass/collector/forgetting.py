"""Forgetting on this machine: the store, the spool and every other file that runglass writes."""

from typing import NamedTuple

from msgspec.structs import replace

from runglass.collector.drain import drain
from runglass.collector.intake import Intake
from runglass.collector.lock import intake_lock
from runglass.facts.refusal import Refusal
from runglass.ledger.forget import concerned, forget, loss
from runglass.store import files, refusals, traces
from runglass.store.database import LOCAL, Database
from runglass.store.refusals import Period
from runglass.store.sessions import Stored
from runglass.store.sqlite import SQLite


class Forgotten(NamedTuple):
    sessions: list[Stored]
    scrubbed: bool  # False if a reader kept old pages alive in the write-ahead log.


def losers(db: Database, wish: Refusal) -> list[Stored]:
    """The sessions that would lose something."""
    period = Period(*wish.period, wish.prompts_only)
    return [stored for stored in concerned(db, LOCAL, wish) if loss(db, stored, [period])]


def forget_here(intake: Intake, db: SQLite, wish: Refusal, now: int) -> Forgotten:
    home = intake.home
    with intake_lock(home):
        drain(intake)
        with db.transaction():
            lost = losers(db, wish)
            for refusal in _bounded(db, wish, now):
                forget(db, LOCAL, refusal, intake.prices)
            refusals.save_beside(db, home.store)
        for snapshot in home.data.glob("statusline.*"):
            snapshot.unlink(missing_ok=True)
        return Forgotten(lost, files.scrub(db))


def _bounded(db: Database, wish: Refusal, now: int) -> list[Refusal]:
    """Only a session is forgotten for good. Of a project, of days or of prompts, what comes later is kept."""
    for_good = wish.sessions and not (wish.projects or wish.prompts_only)
    if for_good or wish.period[1] <= now:
        return [wish]
    found = [replace(wish, until=now)] if wish.period[0] < now else []
    # A clock that was ahead has left facts that are dated later than now.
    ahead = traces.dated_after(db, LOCAL, now)
    return found + [
        replace(wish, sessions=(each.session.id,), projects=(), until=min(ahead[each.id] + 1, wish.period[1]))
        for each in concerned(db, LOCAL, wish)
        if each.id in ahead
    ]
