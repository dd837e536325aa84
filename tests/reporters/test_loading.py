import sqlite3
from contextlib import closing

import pytest

from runglass import Refused
from runglass.errors import UserError
from runglass.testing import deliver, sample_event, sample_events
from tests.support.needs import ROOT

SOURCE = """
from __future__ import annotations
import asyncio, dataclasses

def report(event, options):
    options["got"].append(event["id"])

async def later(event, options):
    await asyncio.sleep(0)
    report(event, options)

@dataclasses.dataclass
class Sink:
    count: int = 0
    def report(self, event, options):
        report(event, options)

sink = Sink()
number = 7
"""


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    (tmp_path / "acme_sink.py").write_text(SOURCE)
    (tmp_path / "home" / "My Sink.PY").write_bytes(b"\xef\xbb\xbf" + SOURCE.replace("\n", "\r\n").encode())
    (info := tmp_path / "acme-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[runglass.reporters]\nacme = acme_sink:sink\n")
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.parametrize(
    "use",
    [
        *("acme_sink.py", "./acme_sink.py:report", "~/My Sink.PY:later", "acme"),
        *("acme_sink:report", "acme_sink:Sink", "acme_sink:sink", "acme_sink:sink.report"),
    ],
)
def test_a_reporter_is_named_by_file_import_path_or_entry_point(use):
    got = []
    [event] = deliver(use, sample_event(), got=got)
    assert got == [event["id"]]


@pytest.mark.parametrize(
    ("use", "words"),
    [
        ("webhok", "No reporter is called `webhok`"),
        ("gone.py:report", "There is no file .*gone.py"),
        ("acme_sink:reprot", "nothing called `reprot`"),
        ("acme_sink:number", "neither a function"),
    ],
)
def test_a_name_that_leads_nowhere_says_so(use, words):
    with pytest.raises(UserError, match=words):
        deliver(use)


def test_the_example_keeps_one_row_a_run(tmp_path):
    use, database = str(ROOT / "examples" / "timesheet.py"), str(tmp_path / "sheet.db")
    events = sample_events()
    deliver(use, *events, *events, events=["run.finished"], database=database)
    with closing(sqlite3.connect(database)) as db:
        assert db.execute("SELECT state, cost_usd FROM runs").fetchall() == [("finished", 0.03336)]
    with pytest.raises(Refused):
        deliver(use, sample_event("Stop"), database=database)
    with pytest.raises(ValueError, match="database"):
        deliver(use)
