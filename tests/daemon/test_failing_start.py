"""A collector that cannot start says why, and its log stays bounded."""

import os
import site
import socket
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import runglass
from runglass import limits
from runglass.collector import control
from runglass.launch import start_collector
from tests.support.waiting import until


@pytest.fixture
def user_install():
    """runglass as `pip install --user` leaves it. A module put in the folder hides the real one."""
    folder = Path(sysconfig.get_path("purelib", "posix_user", {"userbase": str(Path.home() / ".local")}))
    folder.mkdir(parents=True)
    (folder / "ours.pth").write_text(f"{Path(runglass.__file__).parents[1]}\n{site.getsitepackages()[0]}\n")
    return folder


def start():
    command = [sys._base_executable, "-m", "runglass", "collector", "start"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_an_install_in_the_users_own_folder_starts_its_collector(home, user_install):
    done = start()
    assert control.running(home), done.stderr


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("import deleted_by_an_upgrade", "No module named 'deleted_by_an_upgrade'"),
        ("import os; os.kill(os.getpid(), 9)", "ended by a signal (Killed"),
    ],
)
def test_what_ends_it_while_it_imports_is_named(home, user_install, fault, said):
    (user_install / "sitecustomize.py").write_text(
        "import sys\n"
        f"sys.addaudithook(lambda event, given: event == 'import' and given[0] == 'runglass.daemon.rounds'"
        f" and exec({fault!r}))"
    )
    done = start()
    assert (done.returncode, said in done.stderr) == (1, True), done.stderr
    assert home.log.stat().st_mode & 0o777 == 0o600


def test_without_its_web_server_it_collects_refuses_browsers_and_says_why(home, hook, collector_with, stored):
    collector_with("import sys; sys.modules['uvicorn'] = None")
    hook.send("UserPromptSubmit", prompt="Go")
    assert until(stored) == [("running", 0)]
    until(lambda: home.log.exists() and "ModuleNotFoundError (uvicorn)" in home.log.read_text())

    def refused():
        with socket.socket() as browser:
            return browser.connect_ex(("127.0.0.1", control.running(home).port))

    until(refused)


@pytest.mark.parametrize("python", [sys.executable, "/bin/sh"], ids=["late", "at once"])
def test_the_log_is_rotated_however_early_it_fails(home, python):
    home.config_file.write_text("privacy = [")
    home.log.write_bytes(b"x" * (limits.MAX_LOG_BYTES - 1))
    for _ in range(2):
        assert start_collector(home.config_file, home.data, python).wait(60) != 0
    assert 0 < home.log.stat().st_size < 10_000 < os.path.getsize(f"{home.log}.1")
