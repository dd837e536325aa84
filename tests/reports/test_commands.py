"""The report commands, run as a user runs them."""

import csv
import io
import json
import os
import subprocess
import sys

import pytest

from runglass import clock
from runglass.cli.output import cells
from runglass.cli.usage import KEYS
from runglass.facts.model import BUCKETS
from runglass.store.sqlite import open_sqlite
from tests.reports.stories import DAY, HOUR, MINUTE, RATES, M, T, at, call, request, run, session, store

HOSTILE = "=\x1b]0;x\x07\x1b[2J\u202e[bold]名前" + "long" * 60
LISTS = ("runs", "sessions", "tools", "files")


@pytest.fixture
def keep(home):
    rates = "".join(f"{name} = {rate}\n" for name, rate in RATES.items())
    home.config_file.write_text(f"{home.config_file.read_text()}[prices.big]\n{rates}")
    db = open_sqlite(home.store)
    yield lambda *facts, **named: store(db, session(*facts, **named))
    db.close()


@pytest.fixture
def history(keep):
    work = (request(T + 1, input=M, output=M // 10, branch="main"), call(T + 2, "Edit", path="a.py", added=3))
    keep(*run(T, *work), request(T + HOUR, input=M, purpose="side"), id="aaaa1111-first")
    late = T + 13 * HOUR
    work = (
        request(late + 1, HOSTILE, cache_read=10**10, branch=HOSTILE, partial=True),
        call(late + 2, HOSTILE, path=HOSTILE, action="read"),
        call(late + 5000, "Bash", failed=True, command_class="test"),
    )
    keep(*run(late, *work, text=HOSTILE), id="bbbb2222-second", project=HOSTILE, title=HOSTILE, agent="codex")


def as_json(cli, *arguments):
    return json.loads(cli(*arguments, "--json").stdout)


def test_usage_prints_the_documented_json(cli, history):
    found = as_json(cli, "usage", "--agent", "claude")
    numbers = dict.fromkeys(BUCKETS, 0) | {
        "input": 2 * M,
        "output": M // 10,
        "cost_usd": 3.0,
        "side_cost_usd": 1.0,
    }
    [row] = found["rows"]
    assert row.items() >= (numbers | {"key": "2026-03-02"}).items()
    assert found["totals"].items() >= (numbers | {"unpriced_models": [], "lower_bound": False}).items()


def test_runs_print_the_documented_json_oldest_first(cli, history, keep):
    keep(*run(clock.now() - MINUTE, request(clock.now() - 1000, input=1), end=None))
    first, second, going = as_json(cli, "runs")["runs"]
    assert (
        first.items()
        >= {
            "agent": "claude_code",
            "session_id": "aaaa1111-first",
            "state": "finished",
            "category": "fix",
            "started_at": "2026-03-02T10:00:00.000Z",
            "ended_at": "2026-03-02T10:00:02.002Z",
            "active_s": 2.002,
            "waiting_s": 0,
            "tool_calls": 1,
            "plan_done": None,
            "plan_total": None,
            "cost_usd": 2,
            "forecast": None,
        }.items()
    )
    assert (second["cost_usd"], going["state"], going["ended_at"]) == (None, "running", None)
    assert list(going["forecast"]) == ["p10", "p25", "p50", "p75", "p90"]
    assert list(going["forecast"].values()) == sorted(going["forecast"].values())


def test_every_table_fits_80_columns_and_holds_no_control_character(cli, history):
    views = [*(("usage", "--by", key) for key in KEYS), ("usage", "--why"), *zip(LISTS), ("sessions", "bbbb")]
    for view in views:
        lines = cli(*view).stdout.split("\n")
        assert len(lines) > 3 and all(line.isprintable() and cells(line) <= 80 for line in lines), view


def test_every_csv_has_even_rows_and_no_formula(cli, history):
    views = [
        *(("usage", "--by", key) for key in ("model", "run", "block")),
        *zip(LISTS),
        ("sessions", "bbbb"),
    ]
    for view in views:
        header, *rows = csv.reader(io.StringIO(cli(*view, "--csv").stdout))
        assert rows and all(len(row) == len(header) for row in rows), view
        assert all(text.isprintable() and not text.startswith("=") for row in rows for text in row), view


def test_a_table_marks_what_is_unpriced_a_lower_bound_or_a_side_call(cli, history):
    text = " ".join(cli("usage", "--by", "agent").stdout.split())
    assert "claude_code 2.00M 100k 0 0 $3.00 codex 0 0 10.0B 0 unpriced" in text
    assert "Total 2.00M 100k 10.0B 0 ≥$3.00" in text
    assert "1.00M tokens and $1.00, 33% of the total" in text
    assert "1 request left no final token count" in text and "On a subscription" in text


def test_days_follow_the_option_then_the_config_then_the_machine(cli, history, home, monkeypatch):
    def days(*options):
        return [row["key"] for row in as_json(cli, "usage", *options)["rows"]]

    monkeypatch.setenv("TZ", "Asia/Kolkata")
    assert days() == ["2026-03-02", "2026-03-03"]
    assert days("--since", "2026-03-03", "--until", "2026-03-03") == ["2026-03-03"]
    home.config_file.write_text('timezone = "Pacific/Pago_Pago"\n' + home.config_file.read_text())
    assert days() == ["2026-03-01", "2026-03-02"]
    assert days("--timezone", "utc") == ["2026-03-02"]


def test_a_long_table_folds_its_earliest_rows_into_one(cli, keep):
    keep(*(request(at("2026-01-01T12:00Z") + n * DAY, input=M) for n in range(40)))
    lines = [line.split() for line in cli("usage").stdout.splitlines()]
    assert (lines[1][:2], lines[1][-1], lines[2][0], lines[33][-1]) == (
        ["10", "earlier"],
        "$10.00",
        "2026-01-11",
        "$40.00",
    )
    assert "2026-01-01" in cli("usage", "--all").stdout


def test_a_project_is_chosen_by_its_last_part_or_by_a_folder_of_its_repository(cli, history, tmp_path):
    (clone := tmp_path / "clone" / "src").mkdir(parents=True)
    subprocess.run(["git", "init", "-q", clone.parent], check=True)
    subprocess.run(
        ["git", "-C", clone, "remote", "add", "origin", "git@github.com:acme/shop.git"], check=True
    )
    for name in ("Shop", "./clone/src", str(clone)):
        assert as_json(cli, "usage", "--project", name)["totals"]["cost_usd"] == 3


def test_a_name_that_matches_nothing_gives_an_empty_report_and_says_so(cli, history):
    done = cli("usage", "--json", "--agent", "copilot")
    assert json.loads(done.stdout)["rows"] == []
    assert "No agent matches 'copilot'. Known: claude_code, codex" in done.stderr


def test_a_timeline_shows_the_failed_call_under_its_run(cli, history):
    text = " ".join(cli("sessions", "BBBB").stdout.split())
    assert text.index("23:00:00 Run (fix), finished") < text.index("23:00:05 Bash FAILED test 1.0s")


@pytest.mark.parametrize("command", ["usage", *LISTS])
def test_an_empty_store_says_what_to_do(cli, command):
    assert "runglass demo" in " ".join(cli(command).stdout.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("usage", "--since", "soon"), "is not a date"),
        (("runs", "--timezone", "Mars"), "is not a time zone"),
        (("tools", "--json", "--csv"), "one of --json and --csv"),
        (("sessions", "zzz"), "No session's id begins with 'zzz'"),
    ],
)
def test_a_mistake_is_named_without_a_traceback(cli, arguments, message):
    done = cli(*arguments, code=None)
    assert done.returncode and message in done.stderr and "Traceback" not in done.stderr and not done.stdout


def test_a_terminal_without_unicode_gets_plain_signs(cli, history):
    assert ">$3.00" in cli("usage", env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout


def test_usage_as_json_loads_no_heavy_library(history):
    command = [sys.executable, "-X", "importtime", "-m", "runglass", "usage", "--json"]
    subprocess.run(command, capture_output=True, check=True)  # The first one prices the store anew.
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "runglass.reports.usage" in loaded
    assert not loaded & {"rich", "httpx", "litestar", "numpy", "tomlkit", "filelock", "psycopg"}


def test_sessions_whose_ids_begin_alike_are_told_apart_in_a_table(cli, keep):
    for id in ("01a2d752-fcf8-7310", "01a2d752-0a11-7f00"):
        keep(*run(T, request(T + 1, input=M)), id=id)
    shown = cli("usage", "--by", "session").stdout.split()
    assert {"01a2d752-f", "01a2d752-0"} <= set(shown)


def test_compaction_that_no_client_recorded_is_not_shown_as_free(cli, keep):
    keep(*run(T, request(T + 1, input=M)))
    assert ["Compaction", "—", "—"] in [line.split() for line in cli("usage", "--why").stdout.split("\n")]


def test_runs_name_their_agent_where_there_are_several(cli, keep):
    keep(*run(T, request(T + 1, input=M)))
    assert "Agent" not in cli("runs").stdout
    keep(*run(T + HOUR), agent="codex")
    assert {"Agent", "claude", "codex"} <= set(cli("runs").stdout.split())
