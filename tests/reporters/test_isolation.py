"""Whatever a reporter does, the others go on, and nothing of its errors leaks."""

import json
import os
import subprocess
import sys

import psutil
import pytest

from runglass import limits
from tests.support.waiting import until

BAD = {
    "raises": ("def report(e, o): raise ValueError('boom')", "ValueError at raises.py:1: boom"),
    "hangs": ("import time\ndef report(e, o): time.sleep(3600)", "more than 0.1 s"),
    "spins": ("def report(e, o): sum(range(10**15))", "more than 0.1 s"),
    "exits": ("import sys\ndef report(e, o): sys.exit(0)", "exited with code 0"),
    "gives-up": ("import sys\ndef report(e, o): sys.exit('no token')", "at gives-up.py:2: no token"),
    "killed": ("import os\ndef report(e, o): os.kill(os.getpid(), 15)", "by a signal (Terminated"),
    "yields": ("def report(e, o): yield", "none of it was run"),
    "nested": ("def inner(e): e['x']\ndef report(e, o): inner(e)", "KeyError at nested.py:1: 'x'"),
    "dies": ("import os\ndef report(e, o): os._exit(7)", "exited with code 7"),
    "unimportable": ("import no_such_module", "Cannot be loaded: ModuleNotFoundError"),
    "unparsable": ("def report(:", "Cannot be loaded: SyntaxError"),
}

NOISY = """
import os, sys
print("at import")
def report(event, options):
    print("x" * 200_000)
    os.write(1, b'{"error": "made up"}\\n')
    sys.stderr.write("y" * 200_000)
    assert sys.stdin.read() == ""
"""


def test_reporters_that_misbehave_harm_no_other_and_lose_nothing(desk, capfd, monkeypatch):
    monkeypatch.setattr(limits, "FIRST_RETRY_S", 3600)  # One try each is enough.
    short = {"hangs": 0.1, "spins": 0.1}
    bad = [desk.script(name, source, timeout=short.get(name, 60)) for name, (source, _) in BAD.items()]
    desk.configure(*bad, desk.script("noisy", NOISY), desk.file("good"))
    ids = [desk.hook() for _ in range(3)]
    desk.wake()

    until(lambda: desk.status("good").delivered == desk.status("noisy").delivered == 3)
    assert [event["id"] for event in desk.lines("good")] == ids
    for name, (_, words) in BAD.items():
        assert words in until(lambda name=name: desk.status(name).error)
        assert (desk.status(name).state, desk.status(name).waiting) == ("failing", 3)
    assert capfd.readouterr() == ("", "")


def test_a_reporter_that_is_mended_gets_its_backlog_without_a_restart(desk):
    desk.configure(desk.script("mine", "def report(e, o): raise OSError", out=str(desk.folder / "out.jsonl")))
    ids = [desk.hook(), desk.hook()]
    desk.wake()
    until(lambda: desk.status("mine").error)
    desk.script("mine", "import json\ndef report(e, o): print(json.dumps(e), file=open(o['out'], 'a'))")
    desk.wake()

    until(lambda: desk.status("mine").waiting == 0)
    assert [event["id"] for event in desk.lines("out")] == ids
    assert desk.status("mine").state == "ok"


def test_errors_hold_no_option_address_variable_or_payload(desk, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "from-the-environment")
    source = """
import os
def report(event, options):
    token = options["auth"]["header"].split()[1]
    variable = os.environ['SERVICE_TOKEN']
    raise OSError(f"denied {token} https://a.example/T0/hidden {variable} {event.get('body')}")
"""
    auth = {"header": "Bearer opensesame"}
    desk.configure(desk.script("plain", source, auth=auth), desk.script("whole", source, auth=auth, raw=True))
    desk.hook(record={"raw": json.dumps({"body": "contents of a file"})})
    desk.wake()

    assert (
        until(lambda: desk.status("plain").error) == "OSError at plain.py:6: denied *** https://*** *** None"
    )
    assert until(lambda: desk.status("whole").error) == "OSError at whole.py:6"


@pytest.mark.parametrize("hang", ["time.sleep(3600)", "sum(range(10**15))"])
def test_a_worker_that_hangs_does_not_outlive_a_killed_outbox(desk, hang):
    source = f"import os, time\ndef report(e, o):\n os.symlink(str(os.getpid()), o['note'])\n {hang}"
    note = desk.folder / "note"
    desk.configure(desk.script("hangs", source, note=str(note), timeout=1))
    desk.hook()
    flush = "from runglass.reporters.outbox import *; Outbox(Home.find()).flush(600)"
    parent = subprocess.Popen([sys.executable, "-c", flush])
    try:
        worker = psutil.Process(int(os.readlink(until(lambda: note.is_symlink() and note))))
    finally:
        parent.kill()
        parent.wait()

    def gone():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert until(gone)
    assert desk.status("hangs").waiting == 1
