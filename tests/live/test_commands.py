"""`status`, `wait` and `top`, fed by real hooks."""

import asyncio
import json
import subprocess
import sys

import pytest

from runglass.cli.context import opened
from runglass.cli.top import Top
from runglass.collector import control
from tests.support.waiting import until

TESTS = {"tool_name": "Bash", "tool_use_id": "call-1", "tool_input": {"command": "pytest"}}


def test_status_before_anything_has_run(cli):
    assert cli("status").stdout == "Nothing is running · today $0.00\n"
    assert json.loads(cli("top", "--json").stdout)["runs"] == []
    assert cli("wait", code=4).stderr == "Nothing is running.\n"
    assert "names no run" in cli("wait", "nonsense", code=4).stderr


def test_status_follows_a_run_without_a_collector(cli, claude_says, agent_process):
    claude_says("UserPromptSubmit", prompt="Fix the login bug", pid=agent_process.pid)
    claude_says("PreToolUse", **TESTS)
    [run] = json.loads(cli("status", "--json").stdout)["runs"]
    assert (run["state"], run["category"], run["activity"], run["terminal"]) == (
        "running",
        "fix",
        "testing",
        "tmux %7",
    )
    assert 0 < run["forecast"]["p10"] < run["forecast"]["p90"]
    claude_says("PermissionRequest", **TESTS, pid=agent_process.pid)
    shown = cli("status").stdout
    assert shown.startswith("1 waiting for you") and "waiting   shop: needs your permission" in shown
    agent_process.kill()
    agent_process.wait()
    assert [run["state"] for run in json.loads(cli("runs", "--json").stdout)["runs"]] == ["cancelled"]
    assert "cancelled shop: its process is gone" in cli("status").stdout


def test_a_prompt_cannot_act_on_the_terminal(cli, claude_says, home):
    home.config_file.write_text("prompts = true\n" + home.config_file.read_text())
    claude_says("UserPromptSubmit", prompt="fix \x1b]0;title\x07 [bold]this[/bold]\nnow")
    shown = cli("status").stdout
    assert "[bold]this[/bold] now" in shown and "\x1b" not in shown and "\x07" not in shown


@pytest.mark.parametrize(
    ("end", "code", "collector"),
    [("Stop", 0, True), ("StopFailure", 1, False), ("Interrupt", 3, False)],
)
def test_wait_exits_with_the_outcome(cli, claude_says, home, end, code, collector):
    if collector:
        control.start(home)
    claude_says("UserPromptSubmit", prompt="Go")
    [run] = json.loads(cli("wait", "--timeout", "0", "--json", code=124).stdout)["runs"]
    command = [sys.executable, "-m", "runglass", "wait", run["id"][:6].upper()]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as waiting:
        claude_says(end)
        assert waiting.wait(120) == code
    cli("wait", "session-1", code=code)
    cli("wait", code=4)


def test_wait_for_several_runs_reports_the_worst_and_shows_progress_on_a_terminal(claude_says):
    import os
    import pty

    for session in ("one", "two"):
        claude_says("UserPromptSubmit", prompt="Go", session_id=session)
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-m", "runglass", "wait"], stdout=subprocess.PIPE, stderr=terminal
    ) as it:
        until(lambda: b"running   shop: thinking" in os.read(screen, 4096))
        claude_says("StopFailure", session_id="one")
        claude_says("Stop", session_id="two")
        assert [line.split()[0] for line in it.communicate(timeout=120)[0].splitlines()] == [
            b"failed",
            b"finished",
        ]
    assert it.returncode == 1
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("width", [64, 80])
def test_top_moves_a_run_that_needs_the_user_to_the_first_row(claude_says, agent_process, width):
    claude_says("UserPromptSubmit", prompt="Go", session_id="one")
    claude_says("UserPromptSubmit", prompt="Go", session_id="two", pid=agent_process.pid)

    async def watch(app):
        async def rows_starting(*states):
            async with asyncio.timeout(120):
                while True:
                    await pilot.pause(0.1)
                    rows = str(app.query_one("#runs").content).splitlines()[1:]
                    if len(rows) == len(states) and all(map(str.__contains__, rows, states)):
                        return rows

        async with app.run_test(size=(width, 24)) as pilot:
            await rows_starting("running", "running")
            claude_says("PermissionRequest", **TESTS, session_id="two", pid=agent_process.pid)
            rows = await rows_starting("waiting", "running")
            await pilot.press("q")
        return rows

    with opened() as store:
        rows = asyncio.run(watch(Top(store)))
    assert "needs your permission" in rows[0] and rows[0].endswith("tmux %7")
    assert max(map(len, rows)) < width
