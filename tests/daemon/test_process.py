"""When the collector's process comes and goes, and where it listens."""

import json
import os
import signal
import socket
import subprocess
import time

import httpx
import pytest

from runglass.collector import control
from runglass.config import load_config
from runglass.launch import collector_runs, start_collector
from runglass.web.signin import token_of
from tests.support.waiting import until

SOON_IDLE = "limits.IDLE_EXIT_S = 2; limits.TICK_S = 0.05"


def ask(home, port):
    headers = {"Authorization": f"Bearer {token_of(home)}"}
    return httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=120, trust_env=False)


def test_of_several_that_start_together_one_lives(home):
    started = [start_collector(home.config_file, home.data) for _ in range(4)]
    until(lambda: control.running(home) and [each.poll() for each in started].count(0) == 3)
    [survivor] = [each for each in started if each.poll() is None]
    assert control.start(home).pid == survivor.pid
    assert control.stop(home)
    assert survivor.wait(60) == 0


def test_the_commands_start_find_and_stop_it(cli):
    assert "does not run" in cli("collector", "status", code=1).stdout
    said = cli("collector", "start").stdout
    found = json.loads(cli("collector", "status", "--json").stdout)
    assert said == f"The collector runs as process {found['pid']}, on port {found['port']}.\n"
    assert "Stopped" in cli("collector", "stop").stdout
    assert "does not run" in cli("collector", "stop").stdout


def test_one_that_is_still_starting_can_be_stopped(home):
    process = start_collector(home.config_file, home.data)
    while not collector_runs(home.data):
        assert process.poll() is None
        time.sleep(0.002)
    assert control.stop(home)
    assert process.wait(60) == 0


@pytest.mark.parametrize("killed", [False, True])
def test_it_comes_back_on_the_same_port(home, killed):
    promised = control.port_for(home, load_config(home))
    first = control.start(home)
    with ask(home, first.port) as http:
        assert http.get("/api/v1/now").status_code == 200
        if killed:
            os.kill(first.pid, signal.SIGKILL)
            until(lambda: not collector_runs(home.data))
        else:
            control.stop(home)
    second = control.start(home)
    assert (first.port, second.port) == (promised, promised)
    assert second.pid != first.pid


def test_a_port_that_is_taken_gives_way_to_another_and_the_log_says_so(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        wanted = taken.getsockname()[1]
        home.config_file.write_text(f"[collector]\nautostart = false\nport = {wanted}\n")
        port = control.start(home).port
    assert port != wanted
    assert control.port_for(home, load_config(home)) == port
    assert f"Port {wanted} is taken" in home.log.read_text()


def test_answers_are_sent_without_waiting_for_an_acknowledgement(home):
    with (
        control.listen(home, load_config(home)) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_it_leaves_when_nothing_needs_it(home, collector_with):
    assert collector_with(SOON_IDLE).wait(60) == 0
    assert control.running(home) is None


def test_it_stays_for_an_open_run_and_leaves_after_it(hook, collector_with):
    hook.send("UserPromptSubmit", prompt="Go")
    process = collector_with(SOON_IDLE)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(3)
    hook.send("Stop")
    assert process.wait(60) == 0


def test_it_stays_for_an_open_page_and_leaves_after_it(home, hook, collector_with):
    hook.send("UserPromptSubmit", prompt="Go")
    process = collector_with(SOON_IDLE)
    with ask(home, control.running(home).port) as http, http.stream("GET", "/events") as stream:
        messages = stream.iter_raw()
        next(messages)
        hook.send("Stop")
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(4)
    assert process.wait(60) == 0


def test_it_leaves_when_runglass_is_upgraded(tmp_path, hook, collector_with, stored):
    installed = tmp_path / "version.py"
    installed.write_text("old")
    hook.send("UserPromptSubmit", prompt="Go")
    process = collector_with(f"version.__file__ = {str(installed)!r}")
    until(stored)
    installed.write_text("newer")
    assert process.wait(60) == 0


def test_it_leaves_when_its_store_is_replaced(home, hook, collector_with, stored):
    hook.send("UserPromptSubmit", prompt="Go")
    process = collector_with("")
    until(stored)
    home.store.rename(home.store.with_name("moved"))
    assert process.wait(60) == 0


def test_a_hook_that_comes_as_it_leaves_is_not_left_in_the_spool(home, hook, collector_with, stored):
    home.config_file.write_text("[collector]\nport = 0\n")
    late = f"subprocess.run({hook.command!r}, shell=True, input={hook.payload('UserPromptSubmit')!r})"
    leaving = collector_with(
        "import subprocess; from runglass.web.pulse import Pulse\n"
        f"limits.IDLE_EXIT_S = 0; Pulse.close = lambda _: {late}"
    )
    assert leaving.wait(60) == 0
    assert until(stored) == [("running", 0)]
    assert control.running(home).pid != leaving.pid
