"""The one line, and the plan limits that come in through it."""

import json
import subprocess
import sys
import time

import pytest

from runglass.home import Home
from runglass.live import snapshot
from runglass.statusline import data_folder
from tests.support.recorded import RECORDINGS


def status_input(session="session-1", api_ms=548, **rate_limits):
    """What the client was recorded to send, with `rate_limits` as documented for subscribers."""
    sent = json.loads((RECORDINGS / "interactive-plain/statusline.jsonl").read_text().splitlines()[-1])[
        "payload"
    ]
    sent["cost"]["total_api_duration_ms"] = api_ms
    return json.dumps(sent | {"session_id": session} | ({"rate_limits": rate_limits} if rate_limits else {}))


def window(used, hours):
    return {"used_percentage": used, "resets_at": int(time.time()) + hours * 3600}


def limits_of(cli):
    return json.loads(cli("status", "--json").stdout)["limits"]


def test_the_line_is_about_its_own_session_or_else_the_one_that_needs_the_user(cli, claude_says):
    assert cli("statusline").stdout == "idle | today $0.00\n"
    claude_says("UserPromptSubmit", prompt="Go")
    claude_says("UserPromptSubmit", prompt="Go", session_id="other")
    claude_says("PermissionRequest", tool_name="Bash", session_id="other")
    assert cli("statusline").stdout == "shop: needs your permission | +1 running | today $0.00\n"
    own = cli("statusline", input=status_input()).stdout
    assert own.startswith("thinking · ") and own.endswith(" | 1 other needs you | today $0.00\n")
    assert json.loads(cli("statusline", "--json").stdout)["line"].startswith("shop: needs")


def test_a_projects_name_is_no_command_for_tmux_or_a_shell(cli, claude_says):
    claude_says("UserPromptSubmit", prompt="Go", folder="#[fg=red]$(id)`%n")
    assert cli("statusline").stdout.startswith("__fg_red___id___n: ")


def test_a_fresh_snapshot_is_read_without_the_heavy_imports(home):
    now = time.time() * 1000
    snapshot.save(
        home.data, snapshot.SNAPSHOT, {"at": now, "until": now + 1e6, "lines": {"": "from the snapshot"}}
    )
    command = [sys.executable, "-X", "importtime", "-m", "runglass", "statusline"]
    done = subprocess.run(command, input=status_input(), capture_output=True, text=True)
    after_start = done.stderr.partition(" runglass\n")[2]
    imported = {line.rpartition("|")[2].strip() for line in after_start.splitlines()}
    assert done.stdout == "from the snapshot\n" and "runglass.statusline" in imported
    assert imported.isdisjoint({"json", "re", "typing", "pathlib", "click", "msgspec", "sqlite3", "enum"})


@pytest.mark.parametrize("content", [b"", b"\xfb\x00\x01", b"{not marshal"])
def test_a_damaged_snapshot_is_made_again(cli, home, content):
    (home.data / snapshot.SNAPSHOT).write_bytes(content)
    assert cli("statusline").stdout == "idle | today $0.00\n"


def test_an_input_that_never_ends_does_not_hold_the_line_up():
    command = [sys.executable, "-m", "runglass", "statusline"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.wait(120) == 0 and process.stdout.read().startswith(b"idle")


def test_a_wrong_config_gives_a_line_that_names_it(cli, home):
    home.config_file.write_text("promts = true")
    assert "promts" in cli("statusline").stdout


def test_official_limits_are_kept_with_the_time_of_the_response_that_brought_them(cli):
    windows = {"five_hour": window(23.5, 2), "seven_day": window(41, 50)}
    assert cli("statusline", input=status_input(**windows)).stdout.endswith("| 5h 24% · 7d 41%\n")
    first = limits_of(cli)
    assert [(limit["window_minutes"], limit["used_percent"]) for limit in first] == [
        (300, 23.5),
        (10_080, 41),
    ]
    cli("statusline", input=status_input(**windows))
    assert limits_of(cli)[0]["read_at"] == first[0]["read_at"]
    cli("statusline", input=status_input(api_ms=900, **windows))
    assert limits_of(cli)[0]["read_at"] > first[0]["read_at"]


def test_no_limit_is_guessed_from_an_input_without_a_true_one(cli):
    for used in (None, "23", True, -1, 1_738_425_600):
        cli("statusline", input=status_input(five_hour=window(used, 2), seven_day=[]))
    cli("statusline", input="not JSON")
    assert limits_of(cli) == []


def test_nothing_is_kept_while_paused(cli):
    cli("pause")
    assert cli("statusline", input=status_input(five_hour=window(5, 2))).stdout == "runglass is paused\n"
    cli("resume")
    assert limits_of(cli) == []


@pytest.mark.parametrize(
    "variables",
    [{}, {"XDG_DATA_HOME": "/srv/data"}, {"XDG_DATA_HOME": " "}, {"RUNGLASS_HOME": "~/elsewhere"}],
)
def test_the_line_looks_where_every_command_does(monkeypatch, variables):
    monkeypatch.delenv("RUNGLASS_HOME")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert data_folder() == str(Home.find().data)
