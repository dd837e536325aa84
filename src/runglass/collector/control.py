"""Starts, finds and stops the collector. It holds `collector.lock`, and notes its pid and port beside it."""

import os
import signal
import socket
import time
from contextlib import suppress
from typing import NamedTuple

from runglass import limits
from runglass.capture.policy import clean
from runglass.config import Config
from runglass.errors import UserError
from runglass.home import Home, write_atomically
from runglass.launch import collector_runs, start_collector
from runglass.listening import listen_on

PID, PORT = "collector.pid", "collector.port"


class Running(NamedTuple):
    pid: int
    port: int


def _number(home: Home, name: str) -> int:
    try:
        return int((home.data / name).read_bytes())
    except (FileNotFoundError, ValueError):
        return 0


def running(home: Home) -> Running | None:
    found = Running(_number(home, PID), _number(home, PORT)) if collector_runs(home.data) else None
    return found if found and all(found) else None


def listen(home: Home, config: Config) -> socket.socket:
    """On the config's port, else on the last one, so that bookmarks and the exporter keep working."""
    wanted = config.collector.port or _number(home, PORT) or config.collector.port
    try:
        listener = listen_on("127.0.0.1", limits.DEFAULT_PORT if wanted is None else wanted)
    except OSError:
        listener = listen_on("127.0.0.1", 0)
    write_atomically(home.data / PORT, b"%d" % listener.getsockname()[1])
    return listener


def port_for(home: Home, config: Config) -> int:
    """Where the collector listens, or will."""
    if found := running(home):
        return found.port
    if known := config.collector.port or _number(home, PORT):
        return known
    with listen(home, config) as listener:
        return int(listener.getsockname()[1])


def _last_words(home: Home, code: int) -> str:
    if code < 0:
        return f"it was ended by a signal ({signal.strsignal(-code)})."
    if lines := home.log.read_text(errors="replace").strip().splitlines():
        return f"{clean(lines[-1])} (More is in {home.log}.)"
    return f"it ended with code {code} and could not write {home.log}. Is the disk full?"


def start(home: Home) -> Running:
    home.create()
    child, deadline = None, time.monotonic() + limits.COLLECTOR_WAIT_S
    while (found := running(home)) is None:
        if not collector_runs(home.data) and (child is None or child.poll() == 0):
            child = start_collector(home.config_file, home.data)
        if child and (code := child.poll()):
            raise UserError(f"The collector did not start: {_last_words(home, code)}")
        if time.monotonic() > deadline:
            raise UserError(
                f"The collector has not come up within {limits.COLLECTOR_WAIT_S:g} s."
                " `runglass collector status` says whether it has since."
            )
        time.sleep(0.02)
    return found


def _is_collector(pid: int) -> bool:
    import psutil

    with suppress(psutil.Error):
        return "runglass.daemon" in psutil.Process(pid).cmdline()
    return False


def stop(home: Home) -> bool:
    """Returns whether one ran."""
    deadline = time.monotonic() + limits.COLLECTOR_WAIT_S
    while (found := running(home)) is None:  # One that is starting has not noted its pid yet.
        if not collector_runs(home.data):
            return False
        if time.monotonic() > deadline:
            raise UserError(f"The collector is still starting. {home.log} may say why.")
        time.sleep(0.02)
    try:
        # The home may be shared with a container, where the same number is another process.
        if not _is_collector(found.pid):
            raise ProcessLookupError
        os.kill(found.pid, signal.SIGTERM)
    except (ProcessLookupError, PermissionError):
        if running(home) != found:
            return True
        raise UserError(
            "The collector runs in another container or on another machine. Stop it there."
        ) from None
    deadline = time.monotonic() + limits.COLLECTOR_WAIT_S
    # It gives up its lock before it lets go of the store. A killed one loses its command line first.
    while _is_collector(found.pid) or running(home) == found:
        if time.monotonic() > deadline:
            with suppress(ProcessLookupError):
                os.kill(found.pid, signal.SIGKILL)  # It loses nothing: see `drain`.
            break
        time.sleep(0.02)
    return True
