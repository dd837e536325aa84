"""Keeps every test away from the real home, and loads the fixtures in `tests/support`."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from hypothesis import HealthCheck, settings

from runglass.errors import shielded
from runglass.home import Home

pytest_plugins = [
    f"tests.support.{path.stem}" for path in sorted(Path(__file__).parent.glob("support/*_fixtures.py"))
]

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

INHERITED = ("CLAUDE", "ANTHROPIC", "OTEL", "CODEX", "GEMINI", "CURSOR", "OPENAI", "RUNGLASS", "XDG_", "TMUX")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A scratch home for runglass and every agent. Hooks start no collector unless a test allows it."""
    for name in [name for name in os.environ if name.startswith(INHERITED)]:
        monkeypatch.delenv(name)
    user = tmp_path / "home"
    user.mkdir()
    for name, folder in {
        "HOME": user,
        "USERPROFILE": user,
        "RUNGLASS_HOME": tmp_path / "runglass",
        "CLAUDE_CONFIG_DIR": user / ".claude",
        "CODEX_HOME": user / ".codex",
        "GEMINI_CLI_HOME": user,
    }.items():
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.chdir(tmp_path)
    scratch = Home.find()
    scratch.create()
    scratch.config_file.write_text("[collector]\nautostart = false\nport = 0\n")
    yield scratch
    for note in tmp_path.rglob("collector.pid"):
        end_collector(note)


def end_collector(note):
    """Ends the collector that a test started, by the id that it wrote down."""
    with contextlib.suppress(psutil.Error, ValueError, OSError):
        process = psutil.Process(int(note.read_text()))
        if "runglass.daemon" in process.cmdline():
            for each in [process, *process.children(recursive=True)]:
                each.kill()


@pytest.fixture(autouse=True)
def swallowed(monkeypatch):
    """Re-raises what `shielded` swallowed. A test that expects errors checks and clears this list."""
    errors = []
    monkeypatch.setattr(shielded, "witness", errors)
    yield errors
    if errors:
        raise errors[0]


@pytest.fixture
def cli():
    """Runs `runglass` as a user would. Pass `code=None` to accept any exit code."""

    def run(*arguments, input=None, code=0, **options):
        command = [sys.executable, "-m", "runglass", *map(str, arguments)]
        done = subprocess.run(command, input=input or "", capture_output=True, text=True, **options)
        assert code in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    return run
