"""The spool's way into the store: each record once, whatever happens on the way."""

import json
import subprocess
import sys
from contextlib import closing

import pytest

from runglass import clock, limits
from runglass.capture import spool
from runglass.collector import drain as draining
from runglass.collector.drain import drain
from runglass.collector.intake import Intake
from runglass.config import load_config
from runglass.store import settings
from runglass.store.sqlite import open_sqlite
from tests.support.disk import holding


@pytest.fixture
def intake(home, tmp_path):
    """A jsonl reporter is configured, since its events, unlike facts, would show a record taken twice."""
    with home.config_file.open("a") as config:
        config.write(f'[[reporters]]\nuse = "jsonl"\npath = "{tmp_path}/events.jsonl"\n')
    with closing(open_sqlite(home.store)) as db:
        yield Intake(home, load_config(home), db)


def call(number):
    event = {"session_id": f"s{number % 3}", "hook_event_name": "PreToolUse", "tool_use_id": str(number)}
    return spool.new_record("claude_code", event)


def delivered(cli, tmp_path):
    cli("flush", "--timeout", "200")
    return [json.loads(line)["tool_use_id"] for line in (tmp_path / "events.jsonl").read_text().splitlines()]


def test_records_are_taken_once_and_in_order(intake, home, cli, tmp_path):
    assert not spool.waiting(home.spool)
    for number in range(10):
        spool.append(home.spool, call(number))
    assert spool.waiting(home.spool)
    assert (drain(intake), drain(intake), spool.waiting(home.spool)) == (10, 0, [])
    assert delivered(cli, tmp_path) == [str(number) for number in range(10)]


@pytest.mark.parametrize("crash_in", [1, 3, 5])
def test_a_crash_between_or_inside_batches_repeats_and_loses_nothing(
    intake, home, cli, tmp_path, monkeypatch, crash_in
):
    for number in range(5):
        spool.append(home.spool, call(number))
    batches, take = [], draining._take_batch

    def crashing(*arguments):
        batches.append(take(*arguments))
        if len(batches) == crash_in:
            raise KeyboardInterrupt
        return batches[-1]

    monkeypatch.setattr(limits, "DRAIN_BATCH_BYTES", 10)
    monkeypatch.setattr(draining, "_take_batch", crashing)
    with pytest.raises(KeyboardInterrupt):
        drain(intake)
    spool.append(home.spool, call(5))
    drain(Intake(home, intake.config, intake.db))
    assert delivered(cli, tmp_path) == list("012345")


def test_writers_that_race_with_the_reader_lose_nothing(intake, home):
    writing = (
        "import sys; from runglass.capture import spool\n"
        "for n in range(400): spool.append(sys.argv[1], spool.new_record('claude_code', EVENT))"
    ).replace("EVENT", repr({"session_id": "s", "hook_event_name": "MessageDisplay"}))
    writers = [subprocess.Popen([sys.executable, "-c", writing, home.spool]) for _ in range(4)]
    taken = 0
    while any(writer.poll() is None for writer in writers):
        taken += drain(intake)
    assert taken + drain(intake) == 1600


def test_a_torn_or_foreign_line_costs_only_itself_and_is_counted(intake, home, swallowed):
    spool.append(home.spool, call(1))
    damage = [
        b"[]",
        b"\0\xff",
        json.dumps(call(2) | {"time": -1}).encode(),
        json.dumps(call(2) | {"agent": "x"}).encode(),
    ]
    with (home.spool / spool.LIVE).open("ab") as file:
        file.write(b"\n".join([*damage, b'{"id": "torn']))
    spool.append(home.spool, call(3))
    assert drain(intake) == 2
    assert settings.counts(intake.db)[draining.DAMAGED] == len(swallowed) == 5
    swallowed.clear()


def test_a_stricter_choice_holds_for_records_that_were_waiting(hook, cli, home):
    hook.configure("prompts = true")
    hook.send("UserPromptSubmit", prompt="canary-prompt")
    hook.send("PreToolUse", tool_name="Read", tool_input={"file_path": "canary-file"}, tool_use_id="t")
    assert holding("canary-prompt", home.data) == holding("canary-file", home.data) == [spool.LIVE]
    hook.configure('privacy = "minimal"')
    [run] = json.loads(cli("runs", "--json").stdout)["runs"]
    assert (run["tool_calls"], holding("canary", home.data)) == (1, [])


def test_an_excluded_project_reaches_neither_the_store_nor_a_reporter(hook, cli, home, tmp_path):
    hook.configure(
        f'exclude = ["/srv/diary"]\n[[reporters]]\nuse = "jsonl"\npath = "{tmp_path}/events.jsonl"'
    )
    hook.send("PreToolUse", session_id="private", cwd="/srv/diary", tool_use_id="1")
    hook.send("PreToolUse", tool_use_id="2")
    assert delivered(cli, tmp_path) == ["2"]
    assert "private" not in cli("sessions", "--json").stdout


def test_plan_limits_from_the_status_line_are_stored(intake, home):
    from runglass.store.plan_limits import latest

    reading = {"agent": "claude_code", "at": clock.now(), "window_minutes": 300, "used_percent": 41.5}
    spool.append(home.spool, spool.new_record("claude_code", {}) | {"limits": [reading]})
    drain(intake)
    assert [limit.used_percent for limit in latest(intake.db)] == [41.5]


def test_a_plan_limit_from_a_paused_time_is_not_stored(intake, home):
    from runglass.store import refusals
    from runglass.store.plan_limits import latest

    refusals.pause(intake.db, 0, clock.now() - 1000)
    reading = {"agent": "claude_code", "at": clock.now(), "window_minutes": 300, "used_percent": 41.5}
    spool.append(home.spool, spool.new_record("claude_code", {}) | {"limits": [reading]})
    drain(intake)
    assert latest(intake.db) == []
