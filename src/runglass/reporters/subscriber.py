"""A reporter as a destination of the outbox."""

from collections.abc import Sequence
from contextlib import suppress

from runglass.config import Config
from runglass.home import Home
from runglass.reporters.destination import Destination, Entry
from runglass.reporters.failures import holds_content
from runglass.reporters.loading import file_of
from runglass.reporters.notices import covers, pack, unpack
from runglass.reporters.process import ReporterProcess
from runglass.reporters.protocol import name_of
from runglass.reporters.roster import Enrolled
from runglass.store import sessions
from runglass.store.database import Database
from runglass.store.log import FACTS


class Subscriber(Destination):
    def __init__(self, home: Home, config: Config, enrolled: Enrolled) -> None:
        self._home, self._config, self._entry = home, config, enrolled.entry
        self._process = ReporterProcess(self._entry, home.config_file.parent)
        self.name, self.kinds = enrolled.known.destination, enrolled.kinds
        edited = None
        with suppress(OSError, ValueError):
            path = file_of(self._entry.common.use, home.config_file.parent)
            edited = path and path.stat().st_mtime_ns
        self.revision = (self._entry.mark, edited)

    def open(self) -> None:
        self._process.open()

    def deliver(self, db: Database, entries: Sequence[Entry]) -> int:
        [entry] = entries
        if entry.kind == FACTS:
            return 0
        stored = None if entry.session is None else sessions.get(db, entry.session)
        event, raw = unpack(entry.body)
        if not (self._entry.wants(name_of(event)) and covers(self._entry, stored, self._config, self._home)):
            return 0
        self._process.report(event, holds_content(event, raw is not None))
        return 1

    def kept(self, entry: Entry) -> bytes | None:
        return None if entry.kind == FACTS else pack(unpack(entry.body)[0])

    def close(self) -> None:
        self._process.close()
