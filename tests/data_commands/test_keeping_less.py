"""Pause, `exclude` and retention hold for transcripts as they do for hooks."""

from contextlib import closing

import pytest

from runglass import clock
from runglass.store import plan_limits
from runglass.store.sqlite import open_sqlite
from tests.reports.stories import DAY, HOUR, T, at


@pytest.fixture
def when(monkeypatch):
    return lambda now: monkeypatch.setattr(clock, "now", lambda: now)


@pytest.mark.parametrize("read_meanwhile", [True, False])
def test_what_happens_during_a_pause_is_never_imported(machine, when, read_meanwhile):
    chat = machine.chat("one").turn(T, "before", 1)
    when(T + HOUR)
    assert "Paused." in machine.run("pause")
    when(T + 3 * HOUR)
    assert "already" in machine.run("pause")
    assert (machine.home.data / "paused").exists()
    chat.turn(T + 2 * HOUR, "zebra-prompt", 10, "zebra-file").titled("zebra-title")
    machine.chat("two", "zebra-project").turn(T + 2 * HOUR, "zebra-prompt", 10).exits(side=5)
    if read_meanwhile:
        assert machine.input() == 1
    assert "Resumed." in machine.run("resume")
    assert "Not paused" in machine.run("resume")
    assert not (machine.home.data / "paused").exists()
    chat.turn(T + 4 * HOUR, "after", 100).exits()
    machine.read_again()
    assert machine.input() == 101
    assert machine.holding("zebra") == []


def test_a_pause_holds_for_the_readings_of_a_plans_limits(machine, when):
    when(at("2027-01-01T00:00Z"))
    machine.run("pause")
    machine.run("import", folder := machine.recording("codex", "plain"))
    with closing(open_sqlite(machine.home.store)) as db:
        assert plan_limits.latest(db) == []
        when(at("2027-01-01T00:01Z"))
        machine.run("resume")
        machine.run("import", folder.rename("elsewhere"))
        assert plan_limits.latest(db)
        when(at("2027-02-01T00:00Z"))
        machine.run("forget", "--all", "--yes")
        assert plan_limits.latest(db) == []


@pytest.mark.parametrize("pattern", ["zebra-*", "/srv/zebra-project"])
def test_an_excluded_project_is_not_imported_nor_counted_by_a_total(machine, pattern):
    machine.configure(f'exclude = ["{pattern}"]')
    machine.chat("private", "zebra-project").turn(T, "zebra-prompt", 10).titled("zebra-title").exits(side=5)
    roaming = machine.chat("roaming").turn(T, "before", 1)
    roaming.cwd = "/srv/zebra-project"
    roaming.turn(T + HOUR, "zebra-prompt", 100)
    roaming.cwd = "/srv/shop"
    roaming.turn(T + 2 * HOUR, "zebra-prompt, remembered", 1000).titled("zebra-title").exits()
    machine.read_again()
    assert machine.input() == 1
    assert machine.holding("zebra") == []


def test_retention_deletes_what_is_old_and_imports_none_of_it(machine, when):
    when(T + DAY)
    chat = machine.chat("long").turn(T, "zebra-prompt", 1, "zebra-file").titled("zebra-title")
    machine.chat("old", "zebra-project").turn(T, "zebra-prompt", 10).exits(side=5)
    machine.configure("retention_days = 30")
    assert machine.input() == 16
    when(T + 31 * DAY)
    chat.turn(T + 20 * DAY, "recent", 100).exits()
    machine.chat("never read").turn(T, "zebra-prompt", 1000)
    assert machine.input() == 100
    machine.read_again()
    assert machine.input() == 100
    assert machine.holding("zebra") == []
