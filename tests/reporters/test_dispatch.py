import json
import subprocess
import sys
import threading

import pytest

import runglass
from runglass import limits
from tests.support.waiting import until

EVENT = {"hook_event_name": "Stop", "session_id": "s", "cwd": "/work/app/src"}


def script(source, *arguments):
    done = subprocess.run([sys.executable, "-c", source, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_it_returns_at_once_and_reporters_run_side_by_side():
    together, got = threading.Barrier(3, timeout=120), []

    def report(event, options):
        together.wait()
        got.append(options["n"])

    runglass.dispatch(EVENT, {"reporters": [{"use": report, "n": 1}, {"use": report, "n": 2}]})
    together.wait()
    until(lambda: sorted(got) == [1, 2])


def test_each_reporter_gets_its_own_copy_in_order_and_wait_returns_after_them():
    got, event = [], {**EVENT, "nested": {"n": 0}}
    spoiler = {"use": lambda event, options: event["nested"].clear()}
    config = {"reporters": [spoiler, {"use": lambda event, options: options["to"].append(event), "to": got}]}
    for n in range(200):
        event["nested"]["n"] = n
        runglass.dispatch(event, config, wait=n == 199)
    assert [event["nested"]["n"] for event in got] == list(range(200))
    assert got[0].keys() == {*event, "id", "time", "agent"} and len({event["id"] for event in got}) == 200


def test_it_obeys_enabled_events_and_projects():
    got = []
    entries = {
        "off": {"enabled": False},
        "other event": {"events": ["run.*"]},
        "other project": {"projects": ["/work/application"]},
        "chosen": {"events": ["Stop"], "projects": ["/work/app"]},
    }
    reporters = [
        {"use": lambda e, o: got.append(o["name"]), "name": n, **more} for n, more in entries.items()
    ]
    runglass.dispatch(EVENT, {"reporters": reporters}, wait=True)
    assert got == ["chosen"]


def test_errors_are_logged_and_never_raised(caplog, swallowed, monkeypatch):
    monkeypatch.setattr(limits, "REPORT_GRACE_S", 0)
    got, released = [], threading.Event()
    reporters = [
        {"name": "raises", "use": lambda event, options: {}[options["token"]], "token": "hunter2"},
        {"name": "exits", "use": lambda event, options: sys.exit(3)},
        {"name": "hangs", "use": lambda event, options: released.wait(), "timeout": 0.01},
        {"name": "absent", "use": "no_such_package:report"},
        "not a table",
        {"use": lambda event, options: got.append(event)},
    ]
    runglass.dispatch(EVENT, {"reporters": reporters}, wait=True)
    released.set()

    assert len(got) == 1 and "hunter2" not in caplog.text
    for words in (
        "raises failed: KeyError",
        "exits failed: SystemExit",
        "hangs hangs",
        "absent failed",
        "Reporter 5",
    ):
        assert words in caplog.text
    assert len(swallowed) == 2
    swallowed.clear()


@pytest.mark.parametrize(("event", "config"), [(None, {}), (EVENT, None), (EVENT, {"reporters": "jsonl"})])
def test_wrong_arguments_are_logged_too(event, config, caplog, swallowed):
    runglass.dispatch(event, config)
    assert "dispatch:" in caplog.text and swallowed.pop()


def test_a_script_that_ends_right_after_loses_nothing_and_is_not_held_by_a_hang(receiver, tmp_path):
    source = """
import sys, time, runglass

async def slow(event, options):
    import asyncio
    await asyncio.to_thread(time.sleep, 0.1)
    print(event["n"])

config = {"reporters": [
    {"use": slow, "events": ["*"]},
    {"use": "webhook", "url": sys.argv[1], "events": ["*"]},
    {"use": "notify", "url": sys.argv[1].replace("http", "json") + "ping"},
    {"use": lambda event, options: time.sleep(3600), "timeout": 0.01, "events": ["*"]},
]}
for n in range(3):
    runglass.dispatch({"hook_event_name": "run.failed", "n": n}, config)
"""
    done = script(source, receiver.url)
    assert done.stdout.split() == ["0", "1", "2"]
    assert [post.json["n"] for post in receiver.posts if post.path == "/"] == [0, 1, 2]
    assert sum(post.path == "/ping" for post in receiver.posts) == 3


def test_nothing_is_lost_from_a_forked_child_or_an_exit_function(tmp_path):
    source = """
import atexit, multiprocessing, runglass

def send(n):
    runglass.dispatch({"n": n}, {"reporters": [{"use": "jsonl", "path": "out"}]})

runglass.dispatch({}, {"reporters": [{"use": "jsonl", "path": "first"}]}, wait=True)
child = multiprocessing.get_context("fork").Process(target=send, args=(1,))
child.start()
child.join()
atexit.register(send, 2)
"""
    script(source)
    assert [json.loads(line)["n"] for line in (tmp_path / "out").read_text().splitlines()] == [1, 2]


def test_importing_the_package_loads_nothing_else():
    loaded = script("import sys; old = set(sys.modules); import runglass; print(*set(sys.modules) - old)")
    assert loaded.stdout.split() == ["runglass"]
