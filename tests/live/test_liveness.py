"""What the watcher learns from processes, status files and clocks."""

import json
import os
from pathlib import Path

import psutil
import pytest
from msgspec.structs import replace

from runglass.agents.claude_code.status import pid_domain
from runglass.capture import process
from runglass.facts.model import Client
from tests.support.recorded import DATA, hook_facts
from tests.support.waiting import until

HOUR = 3600
needs_pid_domain = pytest.mark.skipif(pid_domain() is None, reason="needs Linux with a machine id")


def kill(child):
    child.kill()
    until(lambda: psutil.Process(child.pid).status() == psutil.STATUS_ZOMBIE)


def test_a_killed_client_cancels_its_run_at_the_next_tick(desk, agent_process):
    story = desk.story(pid=agent_process.pid).prompt(0).tool(2)
    assert desk.run(50, story).state == "running"
    kill(agent_process)
    run = desk.run(51)
    assert (run.state, run.sign, run.ended_at, desk.changed) == (
        "cancelled",
        "process_gone",
        desk.at(2),
        True,
    )


def test_another_process_with_the_same_pid_is_not_the_client(desk, agent_process):
    story = desk.story(pid=agent_process.pid).prompt(0)
    story.session.client = replace(story.session.client, started="1")
    assert desk.run(1, story).state == "cancelled"


def test_where_start_times_are_not_recorded_a_younger_process_is_not_the_client(desk, agent_process):
    def story(session, seen_at):
        return desk.story(session, client=Client(seen_at, agent_process.pid, "", process.host())).prompt(0)

    shown = desk.tick(1, story("young", desk.at(-HOUR)), story("same", desk.at(HOUR)))
    assert [card.run.session_id for card in shown.cards] == ["same"]


def test_a_pid_from_another_container_proves_nothing(desk, agent_process):
    story = desk.story(pid=agent_process.pid).prompt(0)
    story.session.client = replace(story.session.client, host="elsewhere")
    desk.status_file(agent_process.pid, "busy", 0, pidDomain="linux:other:pid:[1]")
    kill(agent_process)
    assert desk.run(5, story).state == "running"
    assert desk.run(HOUR).state == "unknown"


def test_a_session_resumed_without_hooks_is_not_judged_by_its_old_client(desk, agent_process):
    story = desk.story(pid=agent_process.pid).prompt(0, "a").stop(1, "a").prompt(100, "b", hook=False)
    kill(agent_process)
    assert desk.run(101, story).state == "running"


def test_a_long_command_of_a_living_client_stays_running(desk, agent_process):
    story = desk.story(pid=agent_process.pid).prompt(0).tool(1)
    assert [desk.run(hours * HOUR, story).state for hours in (1, 9, 30)] == ["running"] * 3


def test_silence_is_unknown_unless_the_living_client_says_that_it_is_busy(desk, agent_process):
    story = desk.story(pid=agent_process.pid).prompt(0)
    assert desk.run(HOUR, story).state == "unknown"
    desk.status_file(agent_process.pid, "busy", 0)
    assert desk.run(HOUR + 1).state == "running"


def test_a_sleep_of_the_machine_is_left_out_of_a_run_that_goes_on(desk):
    assert desk.run(10, desk.story(agent="codex").prompt(0)).active_ms == 10_000
    desk.asleep_ms = 8 * HOUR * 1000
    run = desk.run(8 * HOUR + 11)
    assert (run.state, run.active_ms) == ("running", 11_000)


def test_the_status_file_shows_the_approval_that_no_hook_does(desk, agent_process):
    story = desk.story(pid=agent_process.pid).prompt(0).tool(1, command_class="build").asks(1)
    desk.status_file(agent_process.pid, "busy", 0)
    assert desk.run(1.1, story).state == "waiting"
    desk.status_file(agent_process.pid, "waiting", 1.2, waitingFor="permission prompt")
    assert desk.run(8).state == "waiting"
    desk.status_file(agent_process.pid, "busy", 9)
    run = desk.run(609)
    assert (run.state, run.activity, run.waiting_ms, run.active_ms) == ("running", "building", 8000, 601_000)


def test_the_status_file_shows_a_dialog_and_an_interrupt_that_have_no_hook(desk, agent_process):
    story = desk.story(pid=agent_process.pid).prompt(0).tool(1)
    desk.status_file(agent_process.pid, "waiting", 2, waitingFor="dialog open")
    assert desk.run(5, story).state == "running"
    desk.status_file(agent_process.pid, "waiting", 6, waitingFor="input needed")
    assert [(wait.started_at, wait.reason) for wait in desk.run(8).waits] == [(desk.at(6), "input")]
    desk.status_file(agent_process.pid, "idle", 10)
    assert desk.run(10.5).state == "waiting"  # A Stop hook may be on its way.
    assert desk.run(13).state == "cancelled"


def test_an_idle_status_from_before_the_prompt_cancels_nothing(desk, agent_process):
    desk.status_file(agent_process.pid, "idle", -1)
    assert desk.run(30, desk.story(pid=agent_process.pid).prompt(0)).state == "running"


@needs_pid_domain
def test_without_hooks_the_file_that_a_killed_client_leaves_cancels_its_run(desk, agent_process):
    desk.status_file(agent_process.pid, "busy", 0)
    assert desk.run(1, desk.story().prompt(0, hook=False)).state == "running"
    kill(agent_process)
    assert desk.run(2).state == "cancelled"


@needs_pid_domain
def test_the_file_of_a_client_that_was_killed_earlier_says_nothing_of_a_resumed_session(desk, agent_process):
    desk.status_file(agent_process.pid, "busy", -600)
    kill(agent_process)
    assert desk.run(1, desk.story().prompt(0, hook=False)).state == "running"


@pytest.mark.parametrize("content", [b"", b'{"sessionId": "sess', b"[]", b"\xff\xfe", b"[" * 60_000, None])
def test_a_status_file_that_is_not_one_is_passed_over(desk, agent_process, content):
    path = desk.status_file(agent_process.pid, "idle", 1)
    path.unlink()
    os.mkfifo(path) if content is None else path.write_bytes(content)
    assert desk.run(30, desk.story().prompt(0)).state == "running"


def test_a_recorded_session_goes_through_its_true_states_with_its_status_file(desk):
    """Approved after 8 s, a dialog dismissed with Esc, a background subagent, and `/btw` during a command."""
    rows = [json.loads(line) for line in (DATA / "status-file/claude-code-2.1.358.jsonl").open()]
    file = Path(os.environ["CLAUDE_CONFIG_DIR"], "sessions", "9.json")
    file.parent.mkdir(parents=True)
    desk.start, states = rows[0]["t_ns"] // 10**6, []
    for tenth in range(3, 410, 3):
        while rows and rows[0]["t_ns"] // 10**6 <= desk.at(tenth / 10):
            row = rows.pop(0)
            if "hook" in row:
                desk.record(hook_facts(row["hook"], row["t_ns"]))
            else:
                file.write_text(json.dumps(row["status"]))
        shown = desk.tick(tenth / 10)
        state = [card.run.state for card in (shown.cards + shown.ended)[:1]]
        states += state if state != states[-1:] else []
    assert states == [
        "waiting",
        "running",
        "finished",
        "waiting",
        "cancelled",
        "running",
        "finished",
        "running",
        "finished",
    ]
    approved = shown.ended[-1].run
    assert (round(approved.waiting_ms / 1000), round(approved.active_ms / 1000)) == (8, 6)
