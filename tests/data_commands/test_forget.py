"""What is forgotten is gone from every file, and stays gone."""

import json
import os
from contextlib import closing, suppress
from pathlib import Path

import pytest

from runglass import clock, limits
from runglass.store.sqlite import open_sqlite
from tests.reports.stories import DAY, HOUR, T
from tests.support.waiting import until

SECRETS = ("zebra-prompt", "zebra-title", "zebra-project", "zebra-branch", "zebra-file")
REPORTER = """[[reporters]]
use = "jsonl"
path = "~/events.jsonl"
raw = true
events = ["UserPromptSubmit", "Stop", "run.*"]"""


@pytest.fixture
def secret(machine):
    machine.chat("kept").turn(T - 9 * DAY, "an ordinary prompt", 1).exits(side=2)
    chat = machine.chat("secret", "zebra-project", "zebra-branch")
    return chat.turn(T, "zebra-prompt", 100, "zebra-file.py").titled("zebra-title").exits(side=20)


def read(path):
    with suppress(FileNotFoundError):
        return path.read_bytes()
    return b""


def delivered(machine):
    machine.run("flush")
    return [json.loads(line) for line in Path.home().joinpath("events.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("how", ["session", "project", "folder", "date"])
def test_no_byte_is_left_in_any_file_and_no_import_brings_it_back(machine, secret, how):
    machine.configure(REPORTER)
    now = clock.now()
    # A collector's open connection keeps the write-ahead log alive.
    with closing(open_sqlite(machine.home.store)):
        machine.hook(secret, "UserPromptSubmit", now - 9000, prompt="zebra-prompt, live")
        assert machine.input() == 123
        machine.hook(secret, "UserPromptSubmit", now - 5000, prompt="zebra-prompt, in the spool")
        assert machine.holding(*SECRETS, secret.id) == [*SECRETS, secret.id]
        choice = {
            "session": ("--session", secret.id[:6]),
            "project": ("--project", "zebra-project"),
            "folder": ("--project", "/srv/zebra-project"),
            "date": ("--since", "2026-03-02"),
        }
        assert "Forgot 1 session in zebra-project" in machine.run("forget", *choice[how], "--yes")
        assert machine.holding(*SECRETS, secret.id) == []
        machine.read_again()
        assert machine.input() == 3
        assert machine.holding(*SECRETS, secret.id) == []


def test_the_order_of_rows_in_a_large_store_leaves_no_stale_copy(machine):
    for n in range(60):
        machine.chat(f"chat {n}", ("shop", "zebra-project")[n % 2]).turn(
            T + n * 7 % 60 * HOUR, f"prompt {n} " * 9, 1
        )
    machine.run("forget", "--project", "zebra*", "--yes")
    assert machine.input() == 30
    assert machine.holding("zebra", *(f"prompt {n} " for n in range(1, 60, 2))) == []


def test_prompts_alone_go_and_their_events_are_still_delivered(machine, secret):
    machine.configure(REPORTER)
    machine.hook(secret, "UserPromptSubmit", clock.now() - 9000, prompt="zebra-prompt, live", prompt_id="p1")
    machine.hook(secret, "Stop", clock.now() - 8000, prompt_id="p1")
    before = machine.json("usage"), [run["category"] for run in machine.json("runs")["runs"]]
    assert "setup --no-prompts" in " ".join(machine.run("forget", "--prompts", "--yes").split())
    machine.read_again()
    assert machine.holding(*SECRETS) == ["zebra-project", "zebra-branch", "zebra-file"]
    assert (machine.json("usage"), [run["category"] for run in machine.json("runs")["runs"]]) == before
    events = delivered(machine)
    assert {"UserPromptSubmit", "Stop"} <= {event["hook_event_name"] for event in events}
    assert "zebra-prompt" not in repr(events)
    secret.turn(clock.now() + HOUR, "a later prompt", 1)
    assert machine.json("runs")["runs"][-1]["prompt"] == "a later prompt"


@pytest.mark.parametrize("marked", [True, False])
@pytest.mark.parametrize("fork_known", [True, False])
def test_a_fork_brings_back_neither_history_nor_title_nor_total(machine, secret, fork_known, marked):
    def fork():
        machine.chat("fork").copy_of(secret, marked).turn(T + HOUR, "the fork's own", 4000).exits(side=0)

    if fork_known:
        fork()
    machine.run("forget", "--session", secret.id, "--yes")
    if not fork_known:
        fork()
    for _ in range(2):
        assert machine.input() == 4003
        assert machine.holding("zebra-prompt", "zebra-title", "zebra-file") == []
        assert secret.id not in machine.run("export")
        machine.read_again()


@pytest.mark.parametrize("fork_known", [True, False])
def test_a_forks_total_does_not_bring_back_one_day_of_its_parent(machine, secret, fork_known):
    def fork():
        machine.chat("fork").copy_of(secret).turn(T + 2 * DAY, "the fork's own", 4000).exits()

    secret.turn(T + DAY, "the second day", 50_000).exits()
    if fork_known:
        fork()
    machine.run("forget", "--session", secret.id, "--since", "2026-03-03", "--until", "2026-03-03", "--yes")
    if not fork_known:
        fork()
    assert machine.input() == 4123
    machine.read_again()
    assert machine.input() == 4123


def test_forgetting_a_fork_leaves_its_parent_whole(machine, secret):
    fork = machine.chat("fork").copy_of(secret).turn(T + HOUR, "the fork's own", 4000).exits()
    machine.run("forget", "--session", fork.id, "--yes")
    machine.read_again()
    assert machine.input() == 123


def test_a_day_goes_from_the_middle_of_a_session_and_its_total_does_not_count_it(machine):
    chat = machine.chat("long").turn(T, "first", 1).turn(T + DAY, "zebra-prompt", 10, "zebra-file")
    chat.turn(T + 2 * DAY, "third", 100).titled("zebra-title").exits()
    machine.run("forget", "--since", "2026-03-03", "--until", "2026-03-03", "--yes")
    chat.turn(T + 3 * DAY, "fourth", 1000).exits()
    machine.read_again()
    assert [row["input"] for row in machine.json("usage")["rows"]] == [1, 100, 1000]
    assert [run["prompt"] for run in machine.json("runs")["runs"]] == ["first", "third", "fourth"]
    assert machine.holding("zebra") == []


def test_days_are_those_of_the_time_zone(machine):
    machine.chat("late").turn(T + 9 * HOUR, "at 00:30 in India", 1).turn(T + 8 * HOUR, "at 23:30", 10)
    machine.run("forget", "--until", "2026-03-02", "--timezone", "Asia/Kolkata", "--yes")
    assert machine.input() == 1


def test_later_work_is_kept_in_a_forgotten_project_but_not_in_a_forgotten_session(machine, secret):
    other = machine.chat("other").turn(T, "other", 10)
    machine.run("forget", "--project", "zebra-project", "--yes")
    machine.run("forget", "--session", other.id, "--yes")
    machine.chat("new", "zebra-project").turn(clock.now() + 1, "new", 1000)
    other.turn(clock.now() + 1, "more", 10)
    assert machine.input() == 1003


def test_everything_goes_even_what_a_fast_clock_dated_and_tomorrow_stays_open(machine, secret):
    secret.turn(clock.now() + 5 * DAY, "from the future", 7)
    machine.run("forget", "--all", "--yes")
    machine.read_again()
    assert machine.exported() == []
    machine.chat("new").turn(clock.now() + DAY, "new", 1000)
    assert machine.input() == 1000


@pytest.mark.parametrize("minimal_now", [True, False])
def test_a_project_goes_under_both_its_name_and_its_hash(machine, secret, minimal_now):
    machine.run("import")
    machine.configure('privacy = "minimal"')
    machine.chat("hashed", "zebra-project").turn(T + DAY, "second", 1000)
    assert len(machine.json("usage", "--by", "project")["rows"]) == 3
    if not minimal_now:
        machine.configure("")
    machine.run("forget", "--project", "zebra-project", "--yes")
    machine.read_again()
    assert machine.input() == 3


@pytest.mark.parametrize(
    "recording", [("claude-code", "headless-resume-fork"), ("codex", "resume_fork"), ("codex", "legacy_fork")]
)
def test_a_real_fork_has_only_its_own_tokens_once_its_parent_is_forgotten(machine, recording):
    folder = machine.recording(*recording)
    machine.run("import", folder)
    parent = machine.json("runs")["runs"][0]["session_id"]
    [own] = [row for row in machine.json("usage", "--by", "session")["rows"] if row["key"] != parent]
    machine.run("forget", "--session", parent, "--yes")
    machine.run("import", folder.rename("elsewhere"))
    assert machine.json("usage", "--by", "session")["rows"] == [own]


def test_it_names_the_copies_that_it_cannot_reach(machine, secret, tmp_path):
    machine.configure(REPORTER)
    machine.hook(secret, "Stop", clock.now() - 1000)
    assert delivered(machine)
    for command, name in (("backup", "kept.db"), ("backup", "deleted.db"), ("export", "all.jsonl")):
        machine.run(command, name)
    os.unlink("deleted.db")
    said = machine.run("forget", "--session", secret.id, "--yes")
    assert all(
        str(each) in said for each in (secret.path, tmp_path / "kept.db", tmp_path / "all.jsonl", "jsonl")
    )
    assert "deleted.db" not in said and said.count("The agent's transcript") == 1


def test_a_reader_that_keeps_old_pages_alive_is_an_error_until_it_has_gone(machine, secret, monkeypatch):
    monkeypatch.setattr(limits, "STORE_BUSY_S", 0.1)
    machine.run("import")
    with closing(open_sqlite(machine.home.store)) as reader:
        reader.run("BEGIN")
        reader.rows("SELECT * FROM sessions")
        assert "Close that program" in machine.run("forget", "--session", secret.id, "--yes", code=1)
        reader.run("COMMIT")
        machine.run("forget", "--session", secret.id, "--yes")
        assert machine.holding(*SECRETS) == []


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["--yes"], 2, "Say what to forget"),
        (["--all"], 1, "add --yes"),
        (["--all", "--dry-run", "--yes"], 0, "would forget 4 sessions"),
        (["--all", "--project", "shop", "--yes"], 2, "--all takes no"),
        (["--prompts", "--project", "", "--yes"], 2, "empty"),
        (["--prompts", "--until", "", "--yes"], 2, "empty"),
        (["--project", "shopp", "--yes"], 1, "No project matches"),
        (["--project", "APP", "--yes"], 1, "can mean App or app"),
        (["--session", "nobody", "--yes"], 1, "No session's id begins"),
        (["--until", "soon", "--yes"], 1, "not a date"),
        (["--until", "2020-01", "--yes"], 0, "Forgot nothing"),
    ],
)
def test_a_doubtful_wish_deletes_nothing(machine, secret, arguments, code, said):
    for project in ("App", "app"):
        machine.chat(project, project).turn(T, "hello", 1000)
    assert said in machine.run("forget", *arguments, code=code)
    assert machine.input() == 2123


def test_a_running_collector_keeps_and_writes_back_nothing(machine, secret, cli):
    machine.configure(REPORTER.replace("~/events.jsonl", "/dev/null/unreachable"))
    cli("collector", "start")
    machine.hook(secret, "UserPromptSubmit", clock.now(), prompt="zebra-prompt, live")
    until(lambda: b"zebra-project" in read(machine.home.data / "statusline.snapshot"))
    cli("backup", "live.db")
    cli("forget", "--project", "zebra-project", "--yes")
    machine.hook(machine.chat("next", "orchard"), "UserPromptSubmit", clock.now(), prompt="next")
    until(lambda: b"orchard" in read(machine.home.data / "statusline.snapshot"))
    cli("collector", "stop")
    assert machine.holding(*SECRETS, secret.id) == []
    assert b"zebra-project" in read(Path("live.db"))
