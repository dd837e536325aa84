import shutil
from contextlib import closing
from random import Random

import pytest
from litestar.testing import TestClient

from runglass import clock
from runglass.demo import cast
from runglass.demo.script import Script
from runglass.demo.stage import Stage
from runglass.home import Home
from runglass.ledger.record import record
from runglass.pricing.table import bundled
from runglass.store.database import LOCAL
from runglass.store.sqlite import open_sqlite
from runglass.web.local import local_app
from runglass.web.pulse import Pulse
from runglass.web.signin import token_of


class Agents:
    """Writes made-up sessions into the home's store."""

    def __init__(self, home):
        self.db, self.dice = open_sqlite(home.store), Random(1)

    def session(self, at=None, project=cast.CHECKOUT, branch="main", model="claude-sonnet-4-6"):
        return Script(self.dice, project, branch, "claude_code", model, at or clock.now() - 900_000)

    def save(self, script, member=LOCAL):
        [session] = record(self.db, member, script.between(0, script.at), bundled())
        return session

    def finished(self, steps=3, prompt="Fix it", member=LOCAL, **session):
        script = self.session(**session)
        script.ask("fix", prompt)
        script.work(steps)
        script.finish()
        return self.save(script, member)


@pytest.fixture
def agents(home):
    made = Agents(home)
    yield made
    made.db.close()


@pytest.fixture
def stranger(home):
    with TestClient(local_app(home, Pulse(), 7466), base_url="http://127.0.0.1:7466") as client:
        client.follow_redirects = False
        yield client


@pytest.fixture
def client(stranger, home):
    stranger.headers["authorization"] = f"Bearer {token_of(home)}"
    return stranger


@pytest.fixture(scope="session")
def demo_home(tmp_path_factory):
    home = Home.at(tmp_path_factory.mktemp("demo"))
    with closing(Stage(home, clock.now()).db):
        return home


@pytest.fixture
def demo(demo_home, home):
    """The demo's data in the test's home."""
    shutil.copy(demo_home.store, home.store)
    shutil.copy(demo_home.config_file, home.config_file)
