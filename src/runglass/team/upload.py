"""The team server as a destination of the outbox."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import msgspec

from runglass import clock, limits
from runglass.config import Config, load_config
from runglass.home import Home
from runglass.reporters.destination import Destination, Entry, RetryLater
from runglass.store import log, settings, shared
from runglass.store.database import Database
from runglass.team.membership import Login, current_login, login_stamp
from runglass.team.wire import Record, size_of

if TYPE_CHECKING:
    from runglass.team.client import Client

NAME = "team server"
KINDS = (log.FACTS, "forget")
REJECTED = "records that the team server refused"


def destinations(home: Home, config: Config) -> list[Destination]:
    stamp = login_stamp(home)
    return [] if stamp is None else [Upload(home, stamp)]


def line(record: Record) -> bytes:
    return msgspec.json.encode(record) + b"\n"


def batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch: list[Record] = []
    count = size = 0
    for record in records:
        facts, length = record.size, len(line(record))
        full = count + facts > limits.MAX_BATCH_FACTS or size + length > limits.UPLOAD_BYTES
        if batch and (full or len(batch) == limits.MAX_BATCH_RECORDS):
            yield batch
            batch, count, size = [], 0, 0
        batch.append(record)
        count, size = count + facts, size + length
    if batch:
        yield batch


class Upload(Destination):
    name = NAME
    kinds = KINDS
    batch_entries = limits.MAX_BATCH_RECORDS // 2
    batch_bytes = limits.UPLOAD_BYTES // 4
    heartbeat_s = limits.HEARTBEAT_S

    def __init__(self, home: Home, stamp: int) -> None:
        self.home, self.revision = home, stamp
        self._client: Client | None = None
        self._beat_at: float | None = None

    def open(self) -> None:
        """The client is made on first use, when the login's address is known."""
        return

    def deliver(self, db: Database, entries: Sequence[Entry]) -> int:
        from runglass.team.outgoing import Outgoing

        # Read for each batch: a choice that was changed a moment ago already holds.
        config = load_config(self.home)
        login = current_login(self.home, config)
        if login is None:
            raise RetryLater("This machine has logged out.")
        outgoing = Outgoing(db, self.home, config, login)
        sent = 0
        for batch in batches(outgoing.records(entries)):
            with db.transaction():
                shared.note(db, login.url, outgoing.sent_with(batch))
            self._send(db, login, batch)
            sent += len(batch)
            for wish in (r.forget for r in batch if r.forget and not r.forget.prompts_only):
                with db.transaction():
                    shared.drop(db, login.url, wish.sessions, *wish.refusal.period)
        if outgoing.caught_up:
            with db.transaction():
                shared.catch_up(db, login.url, outgoing.caught_up)
        # A session that is busy must not drown the heartbeat of one that waits.
        if self._beat_at is None or time.monotonic() - self._beat_at > limits.HEARTBEAT_S / 2:
            if alive := outgoing.alive(clock.now()):
                self._send(db, login, [Record(alive=alive)])
            self._beat_at = time.monotonic()
        return min(sent, len(entries))

    def _send(self, db: Database, login: Login, batch: list[Record]) -> None:
        from runglass.team.client import Client, TooLarge
        from runglass.team.sharing import pieces

        if self._client is None or self._client.url != login.url:
            self._client = Client(login.url, login.authority)
        try:
            refused = len(self._client.send(login.token, list(map(line, batch))).rejected)
        except TooLarge:
            if len(batch) == 1 and (facts := batch[0].facts) and size_of(facts) > 1:
                batch = [Record(piece) for piece in pieces(facts, (size_of(facts) + 1) // 2)]
            if len(batch) == 1:
                # Nothing of ours is this large alone: the limit is wrong, and the data waits for its repair.
                raise RetryLater(
                    f"{login.url} refuses even one record as too large. Raise its proxy's limit on uploads."
                ) from None
            self._send(db, login, batch[: len(batch) // 2])
            self._send(db, login, batch[len(batch) // 2 :])
        else:
            if refused:
                settings.count(db, REJECTED, refused)

    def close(self) -> None:
        if self._client:
            self._client.close()
