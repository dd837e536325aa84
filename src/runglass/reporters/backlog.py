"""What a user can do about a reporter's backlog: skip an event, or send refused ones again."""

from runglass import clock
from runglass.config import Config
from runglass.home import Home
from runglass.reporters.entries import Configured
from runglass.reporters.lane import turn
from runglass.reporters.roster import Enrolled, enrol
from runglass.reporters.subscriber import Subscriber
from runglass.store import outbox
from runglass.store.database import Database


def _enrolled(db: Database, config: Config, entry: Configured) -> Enrolled | None:
    return next((e for e in enrol(db, config, clock.now()) if e.entry.position == entry.position), None)


def retry(db: Database, config: Config, entry: Configured) -> int:
    """Returns how many events were queued again. It also ends a pause that the receiver asked for."""
    enrolled = _enrolled(db, config, entry)
    return outbox.bring_back(db, enrolled.known.destination) if enrolled else 0


def skip(home: Home, db: Database, config: Config, entry: Configured) -> bool:
    """Sets the reporter's next event aside. Returns whether there was one."""
    if (enrolled := _enrolled(db, config, entry)) is None:
        return False
    subscriber = Subscriber(home, config, enrolled)
    with turn(home, subscriber.name):
        at = outbox.cursor(db, subscriber.name)
        if at is None or not (ahead := outbox.ahead(db, at, 1, 0)):
            return False
        outbox.set_aside(db, at, ahead[0], subscriber.kept(ahead[0]), at.error or "Skipped.", clock.now())
    outbox.erase_deleted(db)
    return True
