"""One machine with a collector, an importer and a reporter, and the team server that it uploads to."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import tomlkit

from runglass import clock
from runglass.collector import control
from tests.faults.agent import Agent
from tests.faults.site.sitecustomize import SHIFT_MS, open_dials
from tests.support.team import Machine, Process, Store
from tests.support.waiting import until

SITE = Path(__file__).with_name("site")
PATIENCE_S = 240
REPORTER = {"use": "jsonl", "path": "../events.jsonl", "raw": True, "events": ["hooks", "run.*", "session.*"]}
# In every payload, so that the reporter's copy shows which event it is, and the disk whether one is left.
NUMBER = "number_of_this_payload"


class Rig:
    def __init__(self, folder, seed):
        folder.mkdir()
        self.folder, self.emitted = folder, 0
        (folder / "dials").write_bytes(bytes(24))
        self.dials = open_dials(folder / "dials")
        self.agent = Agent(seed, folder / "claude", folder / "archive", self.now)
        self.machine = Machine(folder / "runglass", tomlkit.dumps({"reporters": [REPORTER]}))
        self.home = self.machine.home
        reach = {
            "PYTHONPATH": os.pathsep.join([str(SITE), *filter(None, [os.environ.get("PYTHONPATH")])]),
            "FAULTS_DIALS": str(folder / "dials"),
        }
        self.environment = self.machine.environment | reach | {"CLAUDE_CONFIG_DIR": str(folder / "claude")}
        self.team = Store(f"sqlite:///{folder}/team.db")
        self._server = Process(folder / "server", self.team.database_url, **reach)
        self._started = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name in self._started:
            self.kill(name)
        self.team.db.close()
        self.machine.db.close()

    def join_team(self):
        self.ready("server")
        self.machine.log_in(self._server.url, self.team.token("ada@example.com")).share("*", backfill=True)
        self.machine.db.close()  # An open connection would spare the next one its recovery after a crash.
        self.team.db.close()

    def now(self):
        return clock.now() + self.dials[SHIFT_MS]

    def start(self, name):
        """Returns the process, which is started unless it runs."""
        if (process := self._started.get(name)) and process.poll() is None:
            return process
        arguments, environment = {
            "collector": (["runglass.daemon"], self.environment),
            "importer": (["runglass", "import", self.agent.archive], self.environment),
            "server": (["runglass", "serve", "--port", str(self._server.port)], self._server.environment),
        }[name]
        self._started[name] = subprocess.Popen(
            [sys.executable, "-m", *arguments],
            env=environment | {"FAULTS_BUSY_S": "0.5"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        return self._started[name]

    def is_up(self, name):
        if name == "collector":
            return (control.running(self.home) or [None])[0] == self._started[name].pid
        with suppress(psutil.Error):
            return any(
                c.status == "LISTEN" for c in psutil.Process(self._started[name].pid).net_connections()
            )
        return False

    def ready(self, name):
        return until(lambda: (process := self.start(name)) and self.is_up(name) and process, PATIENCE_S)

    def kill(self, name):
        self._started[name].kill()
        self._started[name].wait()

    def emit(self, payload, **options):
        command = [sys.executable, "-m", "runglass", "emit", "--source", "claude_code"]
        subprocess.run(
            command, input=json.dumps(payload).encode(), env=self.environment, check=True, **options
        )

    def fire(self, payload):
        self.emit(payload | {NUMBER: self.emitted})
        self.emitted += 1

    def command(self, *arguments, **options):
        command = [sys.executable, "-m", "runglass", *map(str, arguments)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, **options)

    def output(self, *arguments):
        done = self.command(*arguments)
        assert done.returncode == 0, f"{arguments}: {done.stdout}{done.stderr}"
        return done.stdout

    def reported(self):
        """A line that a full disk tore is left out: its event was not delivered, and comes again."""
        path, events = self.folder / "events.jsonl", []
        for line in path.read_bytes().splitlines() if path.exists() else ():
            with suppress(ValueError):
                events.append(json.loads(line))
        return events

    def caught_up(self):
        """Waits until the collector, with no help from a command, has passed on every event."""
        until(lambda: any(event.get(NUMBER) == self.emitted - 1 for event in self.reported()), PATIENCE_S)

    def settle(self):
        self.ready("server")
        self.ready("collector")
        if self.agent.archive.exists():
            self.output("import", self.agent.archive)
        self.output("flush", "--timeout", PATIENCE_S)
        control.stop(self.home)
        self.output("flush", "--timeout", PATIENCE_S)
