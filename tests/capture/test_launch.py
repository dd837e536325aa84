"""Starting the collector from a hook."""

import fcntl
import json
import os
import signal
import sys

import psutil
import pytest

from runglass.collector.control import running
from runglass.install import launcher
from tests.support.waiting import until

WITNESS = """#!{python}
import json, os, signal
state = dict(
    environment=dict(os.environ),
    folder=os.getcwd(),
    own_session=os.getsid(0) == os.getpid(),
    ends_on_sigterm=signal.getsignal(signal.SIGTERM) == signal.SIG_DFL,
    blocked=list(signal.pthread_sigmask(signal.SIG_BLOCK, [])),
    streams=[os.path.samestat(os.fstat(n), os.stat(os.devnull)) for n in range(3)],
    inherited=[n for n in range(3, 200) if os.path.exists(f"/dev/fd/{{n}}")],
)
with open({notes!r}, "a") as notes:
    print(json.dumps(state), file=notes)
"""


@pytest.fixture
def starts(hook, home, tmp_path, monkeypatch):
    """Puts a witness in the collector's place, and returns what each start of it saw."""
    witness, notes = tmp_path / "witness", tmp_path / "notes"
    witness.write_text(WITNESS.format(python=sys.executable, notes=str(notes)))
    witness.chmod(0o700)
    notes.touch()
    monkeypatch.setattr(launcher, "collector_python", lambda: str(witness))
    launcher.install()
    home.config_file.write_text("")
    return lambda: [json.loads(line) for line in notes.read_text().splitlines()]


def test_the_collector_inherits_nothing_from_the_agent(hook, home, starts, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "CLAUDE_CODE_MESSAGING_TOKEN", "PYTHONPATH", "HTTPS_PROXY"):
        monkeypatch.setenv(name, "canary")
    monkeypatch.setenv("PATH", f"/canary:{os.environ['PATH']}")
    with open(__file__) as held:
        hook.feed(
            hook.payload(),
            pass_fds=[held.fileno()],
            preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT]),
        )
    [seen] = until(starts)
    environment = seen.pop("environment")
    assert "canary" not in json.dumps(environment)
    assert environment["RUNGLASS_HOME"] == str(home.data)
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        assert environment[name] == os.environ[name]
    assert seen == {
        "folder": "/",
        "own_session": True,
        "ends_on_sigterm": True,
        "blocked": [],
        "streams": [True, True, False],  # stderr is its log.
        "inherited": [],
    }


def test_a_burst_of_hooks_starts_one_collector(hook, starts):
    burst = [hook.start() for _ in range(10)]
    for process in burst:
        process.stdin.write(hook.payload())
        process.stdin.close()
    for process in burst:
        with process:
            process.wait()
    assert len(until(starts)) == 1
    assert len(hook.records()) == 10


def test_none_is_started_beside_a_running_one(hook, home, starts):
    with (home.data / "collector.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        hook.send()
    assert not (home.data / "collector.attempt").exists()


def test_a_hook_starts_the_real_collector_which_drains_the_spool(hook, home):
    home.config_file.write_text("[collector]\nport = 0\n")
    hook.send("UserPromptSubmit", prompt="hello")
    collector = until(lambda: running(home))
    until(lambda: not any(home.spool.iterdir()))
    assert psutil.Process(collector.pid).cwd() == "/"
