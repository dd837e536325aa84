"""`reporters` and `flush` as a user runs them, on events that came through `emit`."""

import json

import pytest

from runglass.collector import control
from tests.support.needs import ROOT

PICKY = """
from pathlib import Path
from runglass import Refused

def report(event, options):
    if event["hook_event_name"] == "Notification" and not Path("mended").exists():
        raise {error}("no notifications here")
    with open("picky.log", "a") as log:
        print(event["hook_event_name"], file=log)
"""


@pytest.fixture
def listed(cli):
    return lambda: {r["name"]: r for r in json.loads(cli("reporters", "list", "--json").stdout)["reporters"]}


def test_without_a_collector_events_wait_and_flush_delivers_them(desk, cli, hook, listed, closed_receiver):
    secret = "hunter2-in-the-address"
    desk.configure({"use": "webhook", "url": closed_receiver.url + secret}, desk.file("file"))
    hook.send("SessionStart")
    hook.send("Stop")
    assert [(r["state"], r["waiting"], r["lag_s"] > 0) for r in listed().values()] == [("ok", 2, True)] * 2

    while not desk.status("webhook").error or desk.status("file").waiting:
        assert "webhook: 2 events still waiting." in cli("flush", "--timeout", "3", code=1).stderr
    table = cli("reporters", "list").stdout
    assert "failing" in table and "webhook: Cannot connect" in table
    assert secret not in table + json.dumps(listed())

    closed_receiver.listen()
    assert cli("flush", "--timeout", "200").stdout == "Nothing is waiting.\n"
    assert closed_receiver.events() == desk.lines("file")
    assert desk.names("file") == ["SessionStart", "Stop"]
    assert [(r["state"], r["waiting"], r["delivered"]) for r in listed().values()] == [("ok", 0, 2)] * 2


def test_flush_right_after_a_session_delivers_its_end_too(desk, cli, hook):
    desk.configure(desk.file("ends", events=["run.finished", "session.ended"]))
    for name in ("UserPromptSubmit", "Stop", "SessionEnd"):
        hook.send(name, prompt="Fix it")
    cli("flush", "--timeout", "200")
    assert desk.names("ends") == ["run.finished", "session.ended"]


def test_flush_beside_a_collector_sends_nothing_twice(desk, cli, hook, receiver):
    desk.configure({"use": "webhook", "url": receiver.url})
    control.start(desk.home)
    for n in range(10):
        hook.send("PreToolUse", tool_name="Read", tool_use_id=f"t{n}")
    cli("flush", "--timeout", "200")
    assert [event["tool_use_id"] for event in receiver.events()] == [f"t{n}" for n in range(10)]


def test_a_sample_goes_to_each_reporter_and_a_failure_is_named(desk, cli, receiver):
    desk.configure(
        {"use": "webhook", "url": receiver.url},
        {"use": "webhook", "ulr": receiver.url},
        desk.file("off", enabled=False),
    )
    good, bad = cli("reporters", "test", code=1).stdout.splitlines()
    assert good == "webhook: took a sample PostToolUse."
    assert bad.startswith("webhook-2: failed.") and "`ulr`" in bad
    assert [event["sample"] for event in receiver.events()] == [True]

    assert desk.names("off") == []
    cli("reporters", "test", "OFF", "--event", "run.failed")
    assert desk.names("off") == ["run.failed"]
    assert "There are: webhook, webhook-2, off." in cli("reporters", "test", "of", code=1).stderr


@pytest.mark.parametrize("error", ["Refused", "ValueError"])
def test_an_event_that_is_refused_or_skipped_can_be_sent_again(desk, cli, hook, listed, error):
    folder = desk.home.config_file.parent
    (folder / "picky.py").write_text(PICKY.format(error=error))
    desk.configure({"use": "picky.py:report"})
    hook.send("Notification")
    hook.send("Stop")
    if error != "Refused":
        assert cli("reporters", "skip", "picky").stdout == "picky: one event set aside.\n"
    cli("flush", "--timeout", "200")
    assert (listed()["picky"]["refused"], (folder / "picky.log").read_text()) == (1, "Stop\n")

    (folder / "mended").touch()
    assert cli("reporters", "retry").stdout == "picky: 1 event queued again.\n"
    cli("flush", "--timeout", "200")
    assert (listed()["picky"]["refused"], (folder / "picky.log").read_text()) == (0, "Stop\nNotification\n")


def test_the_example_is_named_after_its_file_and_says_what_it_lacks(desk, listed):
    desk.configure({"use": str(ROOT / "examples" / "timesheet.py")})
    status = listed()["timesheet"]
    assert status["state"] == "invalid" and "`database` must name" in status["error"]


def test_with_no_reporter_the_commands_say_where_to_add_one(cli, home):
    assert str(home.config_file) in cli("reporters", "list").stdout
    assert str(home.config_file) in cli("reporters", "test", code=1).stderr
    assert cli("flush", "--timeout", "0").stdout == "Nothing is waiting.\n"
    assert "--timeout" in cli("flush", "--timeout", "nan", code=2).stderr
