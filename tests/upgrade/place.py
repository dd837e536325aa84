"""A folder with a user's home and a team's server, and what is asked of it, through commands alone."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.support.postgres import free_port

# The store knows a transcript by a hash of its path. This path is the same wherever the folder lies.
HERE = "/proc/self/cwd"
NOW = 1_798_909_548_000  # 2027-01-02T17:05:48Z, while the last recording waits for a permission.
LATER = NOW + 60_000
ADMIN, PASSWORD = "ada@example.com", "correct horse battery"
REPORTS = ("usage --by model", "usage --by session", "runs", "sessions", "tools", "files")


class Place:
    def __init__(self, folder, python=sys.executable, database_url="sqlite:///server/team.db"):
        self.folder, self.python, self.database_url, self.now = Path(folder), python, database_url, NOW

    def _process(self, command, home):
        environment = {
            "PATH": os.environ["PATH"],
            "TZ": "UTC",
            "HOME": f"{HERE}/user",
            "RUNGLASS_HOME": str(self.folder / home),
            "RUNGLASS_DATABASE_URL": self.database_url,
        }
        program = [self.python, str(Path(__file__).with_name("stopped_clock.py")), str(self.now)]
        return {"args": [*program, *command.split()], "cwd": self.folder, "env": environment, "text": True}

    def run(self, command, home="runglass", input=""):
        done = subprocess.run(**self._process(command, home), input=input, capture_output=True)
        assert done.returncode == 0, f"runglass {command}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def emit(self, hooks):
        for agent, self.now, payload in hooks:
            self.run(f"emit --source {agent}", input=json.dumps(payload))
        self.now = max(self.now, NOW)

    def ask(self, *commands, home="runglass"):
        return {command: json.loads(self.run(f"{command} --json", home)) for command in commands}

    @contextmanager
    def serving(self):
        """Yields the server's address, which the machine's login is pointed at."""
        port = free_port()
        url, login = f"http://127.0.0.1:{port}", self.folder / "runglass" / "team.json"
        if login.exists():
            login.write_text(json.dumps(json.loads(login.read_text()) | {"url": url}))
        with subprocess.Popen(**self._process(f"serve --port {port}", "server"), stdout=subprocess.PIPE) as p:
            try:
                assert p.stdout.readline().startswith("Serving the team at")
                yield url
            finally:
                p.terminate()

    def delivered(self):
        """Without their ids, which are minted anew for what happens later."""
        events = map(json.loads, (self.folder / "runglass" / "events.jsonl").read_text().splitlines())
        return [[event["time"], event["hook_event_name"], event["session_id"]] for event in events]

    def go_on(self):
        """The agents write the rest of their transcripts, and send the rest of their hooks."""
        for rest in (path for path in (self.folder / "later" / "user").rglob("*") if path.is_file()):
            with (self.folder / rest.relative_to(self.folder / "later")).open("ab") as transcript:
                transcript.write(rest.read_bytes())
        self.emit(json.loads((self.folder / "later" / "hooks.json").read_text()))
        self.now = LATER


def post(url, **form):
    return httpx.post(url, data=form, trust_env=False, timeout=60).status_code


def opened(place):
    """The spool is drained, and the transcripts that are still there have nothing new."""
    answers = place.ask(*REPORTS)
    return answers | {"export": [json.loads(line) for line in place.run("export").splitlines()]}


def restored(place):
    """The backup, in a home that has nothing but the config."""
    (place.folder / "user").rename(place.folder / "away")
    (place.folder / "empty").mkdir()
    (place.folder / "empty" / "config.toml").write_text((place.folder / "runglass/config.toml").read_text())
    place.run("backup --restore backup.db", "empty")
    return place.ask(*REPORTS, home="empty")


def served(place):
    """The server as it was left, then with the agents' later work and both backlogs."""
    team = ("team usage --by member", "team usage --by session")
    answers = {"team before": place.ask(*team, "team members", home="server")}
    place.go_on()
    with place.serving() as url:
        answers["signing in"] = post(f"{url}/sign-in", email=ADMIN, password=PASSWORD)
        place.run("flush --timeout 200")
        place.run("flush")  # Has nothing to deliver.
    answers["team after"] = place.ask(*team, home="server")
    return answers | {"delivered": sorted(place.delivered())} | place.ask(*REPORTS)


QUESTIONS = {question.__name__: question for question in (opened, restored, served)}
