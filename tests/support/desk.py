"""A real store with its watcher, on a clock that the test moves."""

import json
import os
from pathlib import Path

from runglass import clock
from runglass.agents.claude_code.status import pid_domain
from runglass.capture import process
from runglass.config import load_config
from runglass.facts.model import Client
from runglass.ledger.record import record
from runglass.live.board import board
from runglass.live.watcher import Watcher
from runglass.pricing.table import bundled
from runglass.reporters.notices import unpack
from runglass.store.database import LOCAL
from runglass.store.sqlite import open_sqlite
from tests.support.story import Story

REPORTER = """[[reporters]]
use = "jsonl"
path = "~/events.jsonl"
events = ["run.*", "session.*", "budget.*", "limit.*"]
"""


class Desk:
    """Times are seconds from `start`, which is about now unless a test sets it."""

    def __init__(self, home):
        self.home, self.db, self.start = home, open_sqlite(home.store), clock.now()
        self.asleep_ms = 0
        self._seq = 0
        self.configure("")
        self.restart()

    def configure(self, text):
        self.home.config_file.write_text(text + "\n[collector]\nautostart = false\nport = 0\n")
        self.config = load_config(self.home)

    def restart(self):
        self._now = self.start
        self.watcher = Watcher(
            self.home, self.db, self.record, lambda: (self._now, self._now - self.asleep_ms)
        )

    def at(self, seconds):
        return self.start + round(seconds * 1000)

    def story(self, session="session-1", pid=None, **fields):
        if pid:
            fields["client"] = Client(self.start, **process.client(pid))
        return Story(self.start, session, **fields)

    def record(self, facts):
        return record(self.db, LOCAL, facts, bundled())

    def tick(self, seconds, *stories):
        """Takes in what is new in the stories and ticks. Returns the board."""
        self._now = self.at(seconds)
        changed = set().union(*(self.record(story.news()) for story in stories))
        self.changed = self.watcher.tick(self.config, self._now, changed)
        return board(self.db, self.config, self._now, prices=bundled())

    def run(self, seconds, *stories):
        """As `tick`, but returns the run that the board shows first."""
        shown = self.tick(seconds, *stories)
        return (shown.cards + shown.ended)[0].run

    def events(self):
        """What has been queued for reporters since this was last called."""
        rows = self.db.rows(
            "SELECT seq, body FROM log WHERE seq > ? AND kind LIKE 'reporter%' ORDER BY seq", (self._seq,)
        )
        self._seq = rows[-1][0] if rows else self._seq
        return [unpack(body)[0] for _, body in rows]

    def news(self):
        return [event["hook_event_name"] for event in self.events()]

    def status_file(self, pid, state, seconds, session="session-1", **fields):
        """As Claude Code keeps it."""
        folder = Path(os.environ["CLAUDE_CONFIG_DIR"], "sessions")
        folder.mkdir(parents=True, exist_ok=True)
        said = {
            "pid": pid,
            "sessionId": session,
            "procStart": process.started(pid),
            "pidDomain": pid_domain(),
        }
        said |= {"status": state, "updatedAt": self.at(seconds), "statusUpdatedAt": self.at(seconds)}
        (folder / f"{pid}.json").write_text(json.dumps(said | fields))
        return folder / f"{pid}.json"
