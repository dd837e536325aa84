import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from runglass.collector import control
from tests.support.waiting import until


@pytest.fixture
def collector_with(home):
    """Starts a real collector after some lines of Python, which can shorten its limits."""
    started = []

    def start(lines):
        script = f"from runglass import limits, version\n{lines}\nfrom runglass.daemon.__main__ import main"
        started.append(subprocess.Popen([sys.executable, "-c", f"{script}\nmain()", "runglass.daemon"]))
        until(lambda: control.running(home) or started[-1].poll() is not None)
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def stored(home):
    """Each run's state and requests, read without taking anything in, as a command would."""

    def runs():
        with closing(sqlite3.connect(home.store)) as db:
            return db.execute("SELECT state, requests FROM runs ORDER BY at").fetchall()

    return runs


@pytest.fixture
def reporter(home):
    """Calling it adds a reporter to the config, and returns a function that gives what it has been told."""
    file = home.data / "news.jsonl"

    def add():
        table = f'\n[[reporters]]\nuse = "jsonl"\npath = "{file}"\nevents = ["run.*"]\n'
        draft = home.data / "draft.toml"
        draft.write_text(home.config_file.read_text() + table)
        draft.replace(home.config_file)
        return lambda: list(map(json.loads, file.read_text().split("\n")[:-1])) if file.exists() else []

    return add
