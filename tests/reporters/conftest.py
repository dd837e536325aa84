import json
from contextlib import closing

import pytest
import tomlkit

from runglass import clock
from runglass.capture.spool import new_record
from runglass.config import load_config
from runglass.facts.model import Session
from runglass.reporters.notices import publish, publish_hook
from runglass.reporters.outbox import Outbox
from runglass.reporters.status import statuses
from runglass.store import sessions
from runglass.store.sqlite import open_sqlite
from tests.support.disk import holding


class Desk:
    """A home with a store, in which a test configures reporters, makes events and reads what arrived."""

    def __init__(self, home, folder):
        self.home, self.folder, self.db = home, folder, open_sqlite(home.store)
        self._outbox = None

    @property
    def config(self):
        return load_config(self.home)

    def configure(self, *reporters, **more):
        settings = {**more, "collector": {"autostart": False, "port": 0}, "reporters": list(reporters)}
        draft = self.home.config_file.with_suffix(".draft")
        draft.write_text(tomlkit.dumps(settings))
        draft.replace(self.home.config_file)

    def file(self, name, **options):
        """An entry for the `jsonl` reporter, whose events `lines` reads."""
        return {"use": "jsonl", "name": name, "path": str(self.folder / f"{name}.jsonl"), **options}

    def lines(self, name):
        path = self.folder / f"{name}.jsonl"
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []

    def names(self, name):
        return [event["hook_event_name"] for event in self.lines(name)]

    def script(self, name, source, **options):
        path = self.folder / f"{name}.py"
        path.write_text(source)
        return {"use": f"{path}:report", "name": name, **options}

    def session(self, project="github.com/acme/app"):
        return sessions.save(self.db, 0, Session("claude_code", f"in {project}", 1, project), None)

    def hook(self, name="Stop", stored=None, record=None, **fields):
        made = new_record("claude_code", {"hook_event_name": name, **fields}) | (record or {})
        publish_hook(self.db, self.config, made, stored, self.home)
        return made["id"]

    def announce(self, name, stored=None, at=None, **fields):
        publish(self.db, self.config, name, fields, stored, at or clock.now(), self.home)

    def wake(self):
        """As the collector does. Its outbox stays at work until the test ends."""
        self._outbox = self._outbox or Outbox(self.home)
        self._outbox.wake(self.config)

    def flush(self, timeout=120):
        with Outbox(self.home) as outbox:
            return outbox.flush(timeout)

    def status(self, name):
        return next(status for status in statuses(self.db, self.config) if status.name == name)

    def on_disk(self, text):
        return holding(text, self.home.data)

    def close(self):
        if self._outbox:
            self._outbox.stop()
        self.db.close()


@pytest.fixture
def desk(home, tmp_path):
    with closing(Desk(home, tmp_path)) as desk:
        yield desk
