"""Starts the collector so that it inherits nothing from the agent or the terminal."""

from __future__ import annotations

import os
import sys
import time

from runglass import limits
from runglass.agents import home_variables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen

ATTEMPT = "collector.attempt"
# Python's `-I`, but that would not find a runglass that was installed with `pip install --user`.
ISOLATED = "-EP"
# Who the user is, and how to reach the desktop.
_INHERITED = (
    "HOME USER LOGNAME LANG LC_ALL LC_CTYPE TZ"
    " DISPLAY WAYLAND_DISPLAY DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR"
)
# A repository's settings can put these into a hook's environment, so only a terminal passes them on.
_FROM_A_TERMINAL = (
    "PATH TMPDIR HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy"
    " SSL_CERT_FILE SSL_CERT_DIR"
)
_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/opt/homebrew/bin"


def collector_runs(data: str | os.PathLike[str]) -> bool:
    """A collector holds `collector.lock` while it lives."""
    import fcntl  # Windows lacks it, and `emit` must be silent there too.

    try:
        with open(os.path.join(data, "collector.lock"), "rb", buffering=0) as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


def start_collector(
    config_file: str | os.PathLike[str],
    data: str | os.PathLike[str],
    python: str = sys.executable,
    from_hook: bool = False,
) -> Popen[bytes]:
    """Returns at once. Of several collectors that start together, the lock lets one live."""
    import subprocess

    names = [*_INHERITED.split(), *home_variables(), *([] if from_hook else _FROM_A_TERMINAL.split())]
    environment = {"PATH": _SYSTEM_PATH} | {name: os.environ[name] for name in names if name in os.environ}
    config_folder = os.path.dirname(config_file)
    if config_folder == os.fspath(data):
        environment["RUNGLASS_HOME"] = config_folder
    else:
        environment.update(
            XDG_CONFIG_HOME=os.path.dirname(config_folder), XDG_DATA_HOME=os.path.dirname(data)
        )
    with open(_log_with_room(data), "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
        return subprocess.Popen(
            [python, ISOLATED, "-m", "runglass.daemon"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            cwd="/",
            env=environment,
            start_new_session=True,
            umask=0o077,
            preexec_fn=_reset_signals,
        )


def _log_with_room(data: str | os.PathLike[str]) -> str:
    """A collector that fails at every start never gets as far as rotating its log."""
    log = os.path.join(data, "collector.log")
    if os.path.exists(log) and os.path.getsize(log) >= limits.MAX_LOG_BYTES:
        os.replace(log, f"{log}.1")
    return log


def _reset_signals() -> None:
    """Ignored and blocked signals outlive `exec`, and the hook's command ignores SIGTERM."""
    import _signal  # type: ignore[import-not-found]

    for number in _signal.valid_signals():
        if _signal.getsignal(number) == _signal.SIG_IGN:
            _signal.signal(number, _signal.SIG_DFL)
    _signal.pthread_sigmask(_signal.SIG_SETMASK, ())


def wake_collector(config_file: str, data: str, python: str) -> None:
    """What a hook does: starts a collector if none runs, unless another hook has only just tried."""
    if collector_runs(data) or not os.access(python, os.X_OK):
        return
    from runglass.capture.spool import open_locked

    attempt = open_locked(os.path.join(data, ATTEMPT))
    try:
        last = os.fstat(attempt)
        if last.st_size and abs(time.time() - last.st_mtime) < limits.COLLECTOR_RETRY_S:
            return
        os.ftruncate(attempt, 1)
        os.utime(attempt)
    finally:
        os.close(attempt)
    start_collector(config_file, data, python, from_hook=True)
