"""The launcher across upgrades, moves and temporary environments."""

import json
import os
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import psutil
import pytest

import runglass
from runglass.capture import spool
from runglass.collector.control import running
from runglass.home import Home
from runglass.install import launcher
from tests.support.waiting import until


def environment(folder):
    """A real virtual environment with a copy of runglass, which borrows the other packages."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/python*/site-packages")
    shutil.copytree(Path(runglass.__file__).parent, packages / "runglass")
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    return folder


def command(folder, *arguments):
    python = folder / "bin" / "python"
    return subprocess.run(
        [python, "-m", "runglass", *arguments], capture_output=True, text=True, check=True
    ).stdout


def script():
    return (launcher.folder() / "emit").read_text()


def test_hooks_go_on_while_the_environment_is_moved_and_the_next_command_mends_the_launcher(hook, tmp_path):
    old = environment(tmp_path / "old env")
    command(old, "setup", "claude")
    new = old.rename(tmp_path / "it's néw")
    hook.send()
    assert len(hook.records()) == 1
    command(new, "status")
    assert "old env" not in script()
    assert (launcher.folder() / "python").read_text() == str(new / "bin" / "python")


def test_an_upgrade_reaches_the_hook_with_the_next_command(hook, tmp_path):
    installed = environment(tmp_path / "env")
    command(installed, "setup", "claude")
    [source] = installed.glob("lib/*/site-packages/runglass/agents/claude_code/capture.py")
    source.write_text(source.read_text().replace('counts="duration_ms', 'counts="added duration_ms'))
    hook.send(added=1)
    command(installed, "setup", "claude", "--dry-run")
    hook.send(added=1)
    assert [record["event"].get("added") for record in hook.records()] == [None, 1]
    assert len(list(launcher.folder().glob("hook-*"))) == 2


def moved(folder):
    return folder.rename(folder.with_name("it's néw"))


def upgraded(folder):
    """As an installer does it: for a moment there is no package at all."""
    [package] = folder.glob("lib/*/site-packages/runglass")
    shutil.rmtree(package)
    shutil.copytree(Path(runglass.__file__).parent, package)
    (package / "version.py").write_text('__version__ = "99.0"\n')
    return folder


@pytest.mark.parametrize("change", [moved, upgraded])
def test_a_running_collector_makes_way_for_the_new_code_and_no_event_is_lost(hook, home, tmp_path, change):
    old = environment(tmp_path / "old env")
    home.config_file.write_text("[collector]\nport = 0\n")
    command(old, "setup", "claude")
    hook.send("UserPromptSubmit", prompt="fix it")
    first = until(lambda: running(home))
    until(lambda: not spool.waiting(home.spool))
    hook.send("PreToolUse", tool_name="Read", tool_use_id="before")
    new = change(old)
    hook.send("PreToolUse", tool_name="Read", tool_use_id="meanwhile")
    until(lambda: running(home) != first)
    command(new, "status")
    os.utime(home.data / "collector.attempt", (1, 1))  # Hooks do not try twice within seconds.
    hook.send("PreToolUse", tool_name="Read", tool_use_id="after")
    second = until(lambda: running(home))
    assert (psutil.Process(second.pid).cmdline()[0], second.port) == (str(new / "bin" / "python"), first.port)
    [run] = json.loads(command(new, "runs", "--json"))["runs"]
    assert (run["tool_calls"], hook.dropped()) == (3, {})


def test_hooks_go_on_when_the_base_interpreter_is_replaced(hook, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "_base_executable", str(tmp_path / "Cellar" / "3.11.1" / "python"))
    launcher.install()
    hook.send()
    assert len(hook.records()) == 1


def test_the_launcher_never_points_into_a_temporary_environment(hook, tmp_path):
    launcher.uninstall()
    cache = tmp_path / "uv-cache"
    temporary = environment(cache / "archive-v0" / "abc")
    (cache / "CACHEDIR.TAG").touch()
    assert "temporary environment" in command(temporary, "setup", "claude")
    assert "uv-cache" not in script() + (launcher.folder() / "statusline").read_text()
    shutil.rmtree(cache)
    hook.send()
    assert len(hook.records()) == 1


def test_without_runglass_home_events_go_to_the_usual_folder(hook, monkeypatch):
    monkeypatch.delenv("RUNGLASS_HOME")
    hook.home = Home.find()
    hook.home.config_file.parent.mkdir(parents=True)
    hook.configure("prompts = true")
    hook.send("UserPromptSubmit", prompt="hello")
    assert hook.records()[0]["event"]["prompt"] == "hello"


def test_a_module_in_the_project_cannot_take_the_place_of_ours(hook, monkeypatch):
    for name in ("runglass", "select", "tomllib"):
        Path(f"{name}.py").write_text("open('ran', 'w')")
    monkeypatch.setenv("PYTHONPATH", os.getcwd())
    hook.send()
    assert (len(hook.records()), Path("ran").exists()) == (1, False)


@pytest.mark.parametrize("installed", [False, True])
def test_a_command_leaves_an_absent_or_current_launcher_alone(installed):
    if installed:
        launcher.install()
    before = {path: path.stat().st_mtime_ns for path in Path.home().rglob("*")}
    launcher.refresh()
    assert {path: path.stat().st_mtime_ns for path in Path.home().rglob("*")} == before
