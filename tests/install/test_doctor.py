"""`doctor` names what is broken, and its cure works."""

import json
import os
import socket

from runglass.capture import spool
from runglass.collector import control
from runglass.install import launcher
from runglass.launch import ATTEMPT
from tests.support.postgres import free_port
from tests.support.settings_files import loaded, run


def problems():
    checks = json.loads(run("doctor", "--json", code=1))["checks"]
    return [f"{check['detail']} {check['cure']}" for check in checks if not check["ok"]]


def test_doctor_is_content_after_setup_and_names_each_thing_that_breaks(settings, home):
    assert "Run `runglass setup`" in run("doctor", code=1)
    run("setup", "--otel")
    assert "PROBLEM" not in run("doctor")

    value = loaded(settings)
    del value["hooks"]["Stop"]
    value["env"]["OTEL_EXPORTER_OTLP_LOGS_ENDPOINT"] = "http://127.0.0.1:1/v1/logs"
    settings.write_text(json.dumps({**value, "disableAllHooks": True}))
    lacking, disabled, telemetry = problems()
    assert "lacks Stop. Run `runglass setup claude`." in lacking
    assert "disableAllHooks" in disabled
    assert "to port 1, but" in telemetry
    settings.write_text(json.dumps(value))
    run("setup")
    run("doctor")
    settings.write_text('{"runglass"')
    assert "line 1" in problems()[0]
    home.config_file.write_text("promts = true")
    assert "promts" in problems()[0]


def test_doctor_reports_lost_events_and_a_launcher_that_does_not_work(home):
    run("setup")
    spool.count_dropped(home.spool, "payloads-that-were-not-JSON")
    assert "payloads that were not JSON: 1" in run("doctor")
    spool.count_dropped(home.spool, "events-with-the-spool-full")
    (launcher.folder() / "emit").unlink()
    said = run("doctor", code=1)
    assert "PROBLEM  Spool: events with the spool full: 1" in said
    assert "PROBLEM  Launcher" in said


def test_doctor_notices_that_the_collector_had_to_leave_the_exporters_port(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        home.config_file.write_text(f"[collector]\nport = {port}\n")
        run("setup", "--otel")
        collector = control.start(home)
        [problem] = problems()
    assert f"to port {port}, but the collector's is {collector.port}. The config names port {port}" in problem
    run("collector", "stop")
    assert control.start(home).port == port
    run("doctor")


def test_setup_points_the_exporter_at_a_changed_port_or_key(home):
    run("setup", "--otel")
    port = free_port()
    home.config_file.write_text(f"[collector]\nport = {port}\n")
    assert f"the collector's is {port}. Run `runglass setup claude`" in problems()[0]
    run("setup")
    (home.data / "otel.key").unlink()
    assert "another key" in problems()[0]
    run("setup")
    run("doctor")


def test_doctor_notices_hooks_that_write_to_another_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("RUNGLASS_HOME")
    run("setup")
    run("doctor")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "other"))
    [problem] = problems()
    assert "Hooks write to another folder" in problem


def test_doctor_notices_a_collector_that_hooks_cannot_start(hook, home, monkeypatch):
    home.config_file.write_text("[collector]\nport = 0\n")
    run("setup")
    monkeypatch.setattr(launcher, "collector_python", lambda: "/usr/bin/false")
    launcher.install()
    hook.send()
    os.utime(home.data / ATTEMPT, (1, 1))
    [problem] = problems()
    assert "did not come up" in problem
    run("collector", "start")
    run("collector", "stop")
    run("doctor")
