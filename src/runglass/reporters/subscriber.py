"""A reporter as a destination of the outbox."""

import json
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from runglass.config import Config
from runglass.home import Home
from runglass.pricing.table import load_prices
from runglass.reporters import lookups
from runglass.reporters.destination import Destination, Entry
from runglass.reporters.failures import holds_content
from runglass.reporters.loading import file_of
from runglass.reporters.notices import covers, pack, unpack
from runglass.reporters.process import ReporterProcess
from runglass.reporters.protocol import Event, name_of
from runglass.reporters.roster import Enrolled
from runglass.store import log, reporters, sessions
from runglass.store.database import Database
from runglass.store.sessions import Stored

# What a raw payload gets beside the agent's own fields.
_ADDED = ("id", "time", "agent")


class Subscriber(Destination):
    def __init__(self, home: Home, config: Config, enrolled: Enrolled) -> None:
        self._home, self._config = home, config
        self._entry, self._id = enrolled.entry, enrolled.known.id
        self._process = ReporterProcess(self._entry, home.config_file.parent)
        self._last_usage: str | None = None
        self.name, self.kinds = enrolled.known.destination, enrolled.kinds
        edited = None
        with suppress(OSError, ValueError):
            path = file_of(self._entry.common.use, home.config_file.parent)
            edited = path and path.stat().st_mtime_ns
        self.revision = (self._entry.mark, edited, replace(config, reporters=[]))

    def open(self) -> None:
        self._process.open()

    def deliver(self, db: Database, entries: Sequence[Entry]) -> int:
        [entry] = entries
        stored = None if entry.session is None else sessions.get(db, entry.session)
        # What the config says now counts too: it may have been narrowed while the entry waited.
        if not covers(self._entry, stored, self._config, self._home):
            return 0
        if entry.kind == log.FACTS:
            return self._usage(db, entry, stored) if stored else 0
        event, raw = unpack(entry.body)
        if not self._entry.wants(name_of(event)):
            return 0
        if self._entry.common.raw and raw is not None:
            self._process.report(json.loads(raw) | {key: event[key] for key in _ADDED}, private=True)
        else:
            event = self._completed(db, event, entry, stored)
            self._process.report(event, holds_content(event, raw=False))
        return 1

    def _completed(self, db: Database, event: Event, entry: Entry, stored: Stored | None) -> Event:
        name = name_of(event)
        if event.get("prompt") and (not self._config.prompts or self._config.privacy == "minimal"):
            del event["prompt"]
        if self._entry.common.raw and "." not in name:
            event["raw_missing"] = True
        if stored and name == "run.waiting":
            event["answered"] = lookups.answered(db, stored, event, entry.at)
        if stored and name.startswith("run.") and self._entry.common.detail:
            event |= lookups.detail(db, stored, event, load_prices(self._home, self._config))
        return event

    def _usage(self, db: Database, entry: Entry, stored: Stored) -> int:
        since = max(
            t for row in reporters.known(db) if row.id == self._id for t in (row.since, row.absent_at)
        )
        if entry.at < since:  # Imported history, or from while it was disabled.
            return 0
        facts = log.unpack(entry.body)
        times = [request.at for request in facts.requests] + [total.at for total in facts.totals]
        if not times or max(times) < since:
            return 0
        event = lookups.usage_event(db, stored, max(times))
        if event is None or event["id"] == self._last_usage:
            return 0
        self._process.report(event)
        self._last_usage = event["id"]
        return 1

    def kept(self, entry: Entry) -> bytes | None:
        """A raw payload is held only until its delivery has ended, in either way."""
        return None if entry.kind == log.FACTS else pack(unpack(entry.body)[0])

    def close(self) -> None:
        self._process.close()
