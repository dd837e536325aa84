"""Brings the store up to date with the spool, the transcripts, the prices and the retention.

Finding that nothing is to do takes no lock and imports none of the code that would do it.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from runglass import clock
from runglass.capture import spool
from runglass.collector import search
from runglass.collector.lock import intake_lock
from runglass.config import Config
from runglass.home import Home
from runglass.ledger import rules
from runglass.pricing.table import Prices
from runglass.store import retention, settings
from runglass.store.database import LOCAL, Database

if TYPE_CHECKING:
    from runglass.collector.importing import Progress
    from runglass.collector.intake import Intake

UNREADABLE = "transcripts and folders that cannot be read"
_DERIVED_BY = "derived by"


def catch_up(
    home: Home,
    config: Config,
    db: Database,
    prices: Prices,
    folders: Iterable[tuple[str, str]],
    followed: Iterable[tuple[str, str]] = (),
    progress: "Progress | None" = None,
) -> "Intake | None":
    """`folders` are searched, and `followed` transcripts looked at. None if there was nothing to do."""
    folders, followed = list(folders), set(followed)
    unreadable: list[str] = []
    files = search.changed(db, search.everything_in(folders, unreadable))
    intake, unread = None, 0
    if (
        files
        or spool.waiting(home.spool)
        or search.changed_around(db, followed)
        or settings.get(db, _DERIVED_BY) != rules.stamp(prices)
        or retention.due(db, config.retention_days, clock.now())
    ):
        from runglass.collector.drain import drain
        from runglass.collector.importing import import_files
        from runglass.collector.intake import Intake

        with intake_lock(home):
            intake = Intake(home, config, db, prices)
            _reprice(db, prices)
            _retain(config, db, prices)
            drain(intake)
            # The lock's last holder may have read some of them meanwhile.
            files = search.changed(db, files) + search.changed_around(db, followed | intake.followed)
            unread = import_files(intake, list({f.key: f for f in reversed(files)}.values()), progress)
    if folders and (more := len(unreadable) + unread - settings.counts(db).get(UNREADABLE, 0)):
        settings.count(db, UNREADABLE, more)
    return intake


def _reprice(db: Database, prices: Prices) -> None:
    if settings.get(db, _DERIVED_BY) != rules.stamp(prices):
        from runglass.ledger.rebuild import rederive_all

        with db.transaction():
            rederive_all(db, LOCAL, prices)
            settings.put(db, _DERIVED_BY, rules.stamp(prices))


def _retain(config: Config, db: Database, prices: Prices) -> None:
    if until := retention.due(db, config.retention_days, clock.now()):
        from runglass.facts.refusal import Refusal
        from runglass.ledger.forget import forget
        from runglass.store.outbox import erase_deleted

        with db.transaction():
            forget(db, LOCAL, Refusal(until=until), prices, tell_team=False)
            retention.note_applied(db, until)
        erase_deleted(db)
