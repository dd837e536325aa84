"""Whatever the outbox delivers to: a reporter, or a team's server."""

from collections.abc import Sequence
from typing import Protocol

from runglass.reporters.protocol import Refused, RetryLater
from runglass.store.database import Database
from runglass.store.outbox import Entry

__all__ = ["Destination", "Entry", "Refused", "RetryLater"]


class Destination(Protocol):
    """Made anew whenever the outbox wakes, so making one costs nothing: work starts in `open`.

    Inherit from it to get the defaults. The texts of its errors are shown and stored, so they hold no
    secret and no content.
    """

    name: str  # Names its cursor, which starts from now unless `store.outbox.begin` has placed it.
    kinds: tuple[str, ...]  # The kinds of log entry that it reads.
    revision: object = None  # When this changes, the one at work is closed and the new one takes over.
    batch_entries: int = 1
    batch_bytes: int = 1 << 20  # As stored. A larger entry comes alone.
    heartbeat_s: float | None = None  # After this long with nothing sent, `deliver` gets an empty batch.

    def open(self) -> None:
        """Gets ready ahead of the first entry. `deliver` is called even if this raised."""

    def deliver(self, db: Database, entries: Sequence[Entry]) -> int | None:
        """Sends the entries, which come in the log's order, and may say how many made something to send.

        After `RetryLater` or any other error they come again. After `Refused` they come one by one, and
        the one that is refused alone is set aside. `db` is this thread's own, outside any transaction.
        """

    def kept(self, entry: Entry) -> bytes | None:
        """What to keep of a refused entry, so that it can be sent again."""
        return None

    def close(self) -> None:
        """May be called twice, and from another thread to break off a delivery."""
