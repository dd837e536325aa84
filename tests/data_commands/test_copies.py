"""Import, export, backup and restoring, and a store that is damaged."""

import csv
import io
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from runglass.facts.model import BUCKETS
from runglass.store.sqlite import open_sqlite
from tests.reports.stories import DAY, HOUR, T
from tests.support.recorded import DATA


@pytest.fixture
def chats(machine):
    first = machine.chat("first").turn(T, "=cmd|'/c calc'", 1).turn(T + DAY, "two\nlines", 10).exits(side=100)
    return first, machine.chat("second", "diary", "notes").turn(T, "zebra-prompt", 1000)


def test_import_tells_every_agents_transcripts_apart_in_one_folder(machine):
    for agent, name in (("claude-code", "headless-plain"), ("codex", "plain"), ("gemini", "plain")):
        machine.recording(agent, name)
    assert machine.json("import", ".") == {"transcripts": 3, "changed": 3, "bad_lines": 0, "unreadable": 0}
    assert {row["key"] for row in machine.json("usage", "--by", "agent")["rows"]} == {
        "claude_code",
        "codex",
        "gemini",
    }
    assert "nothing new" in machine.run("import", ".")


def test_import_names_a_folder_that_is_missing_or_has_no_transcripts(machine):
    assert "does not exist" in machine.run("import", "nowhere", code=2)
    assert "No agent's transcripts" in machine.run("import", ".", code=1)


@pytest.mark.parametrize(
    "filters",
    [
        (),
        ("--since", "2026-03-03"),
        ("--until", "2026-03-02", "--project", "shop"),
        ("--branch", "main"),
        ("--model", "opus"),
        ("--agent", "codex"),
    ],
)
def test_exported_requests_add_up_to_the_usage(machine, chats, filters):
    machine.run(
        "import",
        DATA / "recordings" / "claude-code" / "interactive-side-calls",
        DATA / "recordings" / "codex" / "subagent" / "logs",
    )
    totals = machine.json("usage", *filters)["totals"]
    requests = [each for each in machine.exported(*filters) if each["type"] == "request"]
    assert len(requests) == totals["requests"] > 0
    for name in (*BUCKETS, "cost_usd"):
        assert sum(each[name] or 0 for each in requests) == pytest.approx(totals[name], abs=1e-9)
    rows = list(csv.DictReader(io.StringIO(machine.run("export", "--csv", *filters))))
    assert [(row["key"], int(row["input"])) for row in rows] == [
        (each["key"], each["input"]) for each in requests
    ]


def test_an_export_has_every_type_and_its_csv_no_formula(machine, chats):
    records = machine.exported("--session", chats[0].id)
    assert [each["type"] for each in records[:3]] == ["session", "run", "event"]
    assert [each["files"] for each in records if each["type"] == "tool_call"] == [[{"path": "main.py"}]] * 2
    runs = {each["id"] for each in records if each["type"] == "run"}
    assert {each["run_id"] for each in records if each["type"] == "tool_call"} == runs
    machine.run("export", "runs.csv", "--type", "run", "--project", "shop")
    assert [row["prompt"] for row in csv.DictReader(io.StringIO(Path("runs.csv").read_text()))] == [
        "'=cmd|'/c calc'",
        "two lines",
    ]


@pytest.mark.parametrize("command", ["export", "backup"])
def test_a_copy_is_private_and_overwrites_nothing(machine, chats, command):
    machine.run(command, path := Path("a copy é"))
    content = path.read_bytes()
    assert path.stat().st_mode & 0o777 == 0o600
    assert "exists" in machine.run(command, path, code=1)
    assert "exists" in machine.run(command, machine.home.store, code=1)
    assert "does not exist" in machine.run(command, "nowhere/file", code=1)
    assert path.read_bytes() == content and machine.input() == 1111


def test_a_backup_of_a_store_in_use_restores_history_that_no_transcript_has(machine, chats, monkeypatch):
    with closing(open_sqlite(machine.home.store)):  # What is imported now lies in the write-ahead log.
        before = machine.exported()
        os.mkdir("backups")
        machine.run("backup", "backups")
    [copy] = Path("backups").iterdir()
    shutil.rmtree(machine.projects)
    machine.home.store.unlink()
    machine.chat("since").turn(T + 9 * DAY, "since the backup", 10_000)
    assert "2 had something new" in machine.run("backup", "--restore", copy)
    assert "0 had something new" in machine.run("backup", "--restore", copy)
    assert machine.input() == 11_111
    assert sorted(machine.exported("--until", "2026-03-04"), key=repr) == sorted(before, key=repr)
    assert list(Path("backups").iterdir()) == [copy]


def test_restoring_keeps_out_what_either_store_had_forgotten(machine, chats):
    machine.run("backup", "before.db")
    machine.run("forget", "--project", "diary", "--yes")
    machine.run("backup", "--restore", "before.db")
    assert machine.input() == 111
    machine.run("backup", "after.db")
    for path in machine.home.data.glob("runglass.*"):
        path.unlink()
    assert machine.input() == 1111
    machine.run("backup", "--restore", "after.db")
    assert machine.input() == 111
    assert machine.holding("zebra-prompt", "diary") == []


def test_restoring_something_else_is_refused_and_changes_neither(machine, chats):
    Path("text").write_text("not a database " * 99)
    with closing(sqlite3.connect("other.db")) as other:
        other.execute("CREATE TABLE notes (text)")
    for name in ("text", "other.db"):
        assert "no backup of runglass" in machine.run("backup", "--restore", name, code=1)
    assert machine.input() == 1111 and not list(machine.home.data.glob("damaged*"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b"garbage" + b[7:],
        lambda b: b[: len(b) // 2],
        lambda b: b[:4096] + b"\xff" * (len(b) - 4096),
    ],
)
def test_a_damaged_store_is_set_aside_and_the_forgotten_stays_forgotten(machine, chats, damage):
    machine.chat("fork").copy_of(chats[1]).turn(T + HOUR, "the fork's own", 20_000).exits()
    machine.run("forget", "--session", chats[1].id, "--yes")
    machine.home.store.write_bytes(damaged := damage(machine.home.store.read_bytes()))
    said = machine.run("usage", code=1)
    [aside] = machine.home.data.glob("damaged-*.db")
    assert str(aside) in said and aside.read_bytes() == damaged
    assert machine.input() == 20_111
    assert "zebra" not in machine.run("export")
    assert str(aside) in machine.run("forget", "--all", "--yes")


def test_what_is_sound_in_a_damaged_store_can_be_restored(machine, chats):
    machine.run("import")
    with closing(open_sqlite(machine.home.store)) as db:
        [(page,)] = db.rows("SELECT rootpage FROM sqlite_master WHERE name = 'spend_rollup'")
    with machine.home.store.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    shutil.rmtree(machine.projects)
    assert "set aside" in machine.run("usage", code=1)
    machine.run("backup", "--restore", *machine.home.data.glob("damaged-*.db"))
    assert machine.input() == 1111


def test_a_damaged_list_of_refusals_stops_a_new_store(machine, chats):
    machine.run("forget", "--all", "--yes")
    machine.home.store.unlink()
    (machine.home.data / "runglass.refusals").write_text("[[")
    for _ in range(2):
        assert "runglass.refusals is damaged" in machine.run("usage", code=1)
