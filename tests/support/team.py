"""A real team server on loopback, and members' machines that talk to it."""

import os
import subprocess
import sys
import time
from contextlib import closing

import httpx
import msgspec

from runglass import clock
from runglass.config import load_config
from runglass.facts.events import Event, Prompt
from runglass.facts.model import Facts, FileUse, Request, Session, ToolCall
from runglass.home import Home
from runglass.ledger.record import record
from runglass.pricing.table import bundled
from runglass.reporters.outbox import Outbox
from runglass.reports.filters import Filter
from runglass.reports.usage import usage
from runglass.store import log, members, sessions
from runglass.store.database import LOCAL
from runglass.store.pool import connect
from runglass.store.sqlite import open_sqlite
from runglass.team import accounts, joining, logins, membership, passwords, upload, wire
from runglass.team.door import SIGN_IN
from runglass.team.environment import Environment
from runglass.team.server import team_app
from runglass.team.upkeep import Upkeep
from tests.support.postgres import free_port
from tests.support.serving import Serving

MODEL = "claude-sonnet-4-5"
# Of each request that `work` makes: 1,000 tokens in at $3 a million, and 100 out at $15.
REQUEST_USD = 0.0045
WORK, HOME = "github.com/acme/shop", "github.com/me/diary"
PASSWORD = "correct horse battery"


def work(id, project=WORK, at=None, requests=1, ends=True, model=MODEL, branch="main", text=""):
    """One run, with a tool call for each request. Its facts are a millisecond apart, from `at`."""
    at = clock.now() if at is None else at
    facts = Facts(Session("claude_code", id, at, project, title=text or None), horizon=at + requests + 1)
    prompt = Prompt("fix", len(text), text=text)
    facts.events.append(Event(f"{id}:{at}:prompt", at, "prompt", True, f"{id}:{at}", prompt=prompt))
    for n in range(requests):
        key = f"{id}:{at}:{n}"
        facts.requests.append(Request(f"msg:{key}", at + n, model, 1000, 100, branch=branch))
        files = (FileUse("src/till.py", 2, 1),)
        facts.tools.append(ToolCall(f"tool:{key}", at + n, "Edit", "edit", at + n + 1, False, files=files))
    if ends:
        facts.events.append(Event(f"{id}:{at}:stop", at + requests + 1, "stop", True, f"{id}:{at}"))
    return facts


def lines(*records):
    """Facts, or anything else as JSON, or bytes as they are."""
    wrapped = [wire.Record(each) if isinstance(each, Facts) else each for each in records]
    return b"".join((r if isinstance(r, bytes) else msgspec.json.encode(r)) + b"\n" for r in wrapped)


class Store:
    """What a test knows of a team's database."""

    def __init__(self, database_url):
        self.database_url = database_url
        self.db = connect(database_url)

    def member(self, email, admin=False):
        accounts.invite(self.db, email, clock.now(), admin)
        return members.by_email(self.db, email)

    def token(self, email):
        return accounts.service_token(self.db, email, "laptop", clock.now())

    def totals(self, email=None):
        chosen = Filter(members=email and (members.by_email(self.db, email).id,))
        return usage(self.db, chosen, "agent").totals

    def facts(self):
        return [log.facts_of(self.db, sessions.get(self.db, id)) for id in sessions.ids(self.db)]

    def dump(self):
        """Every value of every table as text, with the log unpacked."""
        tables = (
            "SELECT name FROM sqlite_master WHERE type = 'table'"
            if self.database_url.startswith("sqlite")
            else "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
        )
        rows = [self.db.rows(f'SELECT * FROM "{name}"') for (name,) in self.db.rows(tables)]
        return repr([rows, self.facts()])


class Server(Store):
    """In this process, so that a test can lower a limit. Its upkeep runs when the test says so."""

    def __init__(self, folder, database_url, config="", **settings):
        super().__init__(database_url)
        self.home = Home.at(folder)
        self.configure(config)
        self.app = team_app(self.home, Environment(database_url, **settings), upkeep=False)
        self.team = self.app.state.team
        self.upkeep = Upkeep(self.team.pool, self.team.terms)
        self._serving, self._clients = Serving().start(self.app), []
        self.url = self._serving.url

    def close(self):
        for client in self._clients:
            client.close()
        self._serving.stop()
        self.db.close()

    def configure(self, text):
        self.home.create()
        self.home.config_file.write_text(text)
        os.utime(self.home.config_file, ns=(time.time_ns(),) * 2)

    def keep_up(self, now=None):
        now = now or clock.now()
        self.upkeep.watch(now)
        self.upkeep.tidy(now)
        for thread in self.upkeep.courier.threads.values():
            thread.join()

    def client(self, **options):
        self._clients.append(
            httpx.Client(base_url=self.url, verify=False, trust_env=False, timeout=60, **options)
        )
        return self._clients[-1]

    def browser(self, email, admin=False):
        """Signed in, without the cost of a password."""
        return self.client(
            cookies={SIGN_IN: passwords.admit(self.db, self.member(email, admin), clock.now())}
        )

    def sender(self, email):
        return self.client(headers={"authorization": f"Bearer {self.token(email)}"})

    def send(self, email, *records):
        response = self.sender(email).post(wire.INGEST, content=lines(*records))
        assert response.status_code == 200, response.text
        return response.json()


class Process:
    """`runglass serve`, on a port that stays the same when it is started again."""

    def __init__(self, folder, database_url, **environment):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {**os.environ, "RUNGLASS_HOME": str(folder), "RUNGLASS_DATABASE_URL": database_url}
        self.environment |= environment
        self.process = None

    def start(self):
        command = [sys.executable, "-m", "runglass", "serve", "--port", str(self.port)]
        self.process = subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE, text=True)
        return self

    def wait(self):
        assert self.process.stdout.readline().startswith("Serving the team at")
        return self

    def kill(self):
        self.process.kill()
        self.process.communicate()


class Machine:
    def __init__(self, folder, config=""):
        self.home = Home.at(folder)
        self.home.create()
        self.home.config_file.write_text(f"{config}\n[collector]\nautostart = false\nport = 0\n")
        self.db = open_sqlite(self.home.store)

    def log_in(self, url, token):
        logins.log_in(self.home, url, token, print)
        return self

    def point_at(self, url):
        """Has uploads go through a stand-in for a proxy."""
        login = membership.load_login(self.home)
        membership.save_login(self.home, msgspec.structs.replace(login, url=url.rstrip("/")))
        return self

    def share(self, *patterns, backfill=False, prompts=None):
        joining.add_shares(self.home, patterns, backfill, prompts)
        return self

    def record(self, *bundles):
        for facts in bundles:
            record(self.db, LOCAL, facts, bundled())
        return self

    def flush(self, timeout=60):
        outbox = Outbox(self.home, lambda config: upload.destinations(self.home, config))
        try:
            return outbox.flush(timeout)
        finally:
            outbox.stop()

    def beat(self):
        [destination] = upload.destinations(self.home, load_config(self.home))
        with closing(destination):
            destination.deliver(self.db, [])

    @property
    def environment(self):
        return {**os.environ, "RUNGLASS_HOME": str(self.home.data)}
