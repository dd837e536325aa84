"""Runs the collector until it is stopped, idle, or its code or its store is gone."""

import fcntl
import gc
import logging
import os
import signal
import socket
import sys
import threading
import time
from contextlib import closing
from logging.handlers import RotatingFileHandler

from runglass import limits, version
from runglass.capture import spool
from runglass.collector import control
from runglass.config import load_config
from runglass.daemon.rounds import Rounds
from runglass.errors import UserError, shielded, trace
from runglass.home import Home, stamp_of, write_atomically
from runglass.launch import wake_collector
from runglass.web.pulse import Pulse

log = logging.getLogger("runglass")


class _Complaints:
    """Logs a fault once, however many rounds it lasts."""

    last = ""

    def __call__(self, error: Exception) -> None:
        text = str(error) if isinstance(error, UserError) else trace(error)
        if text != self.last:
            log.error("%s", text)
        self.last = text


def _take_lock(home: Home) -> int | None:
    """It is held until its file is closed. Those who only look hold it for an instant."""
    file = os.open(home.data / "collector.lock", os.O_WRONLY | os.O_CREAT, 0o600)
    for _ in range(20):
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.01)
        else:
            return file
    return None


def _serve(home: Home, pulse: Pulse, listener: socket.socket) -> None:
    """Should this fail, a browser is refused rather than kept waiting, and collecting goes on."""
    with listener, shielded(_Complaints()):
        import asyncio

        import uvicorn

        from runglass.web.local import local_app
        from runglass.web.otlp import post_logs

        class Server(uvicorn.Server):
            async def main_loop(self) -> None:
                """uvicorn's own wakes ten times a second, to date its answers and to look for a signal."""
                await self.on_tick(0)
                await asyncio.Event().wait()

        app = local_app(home, pulse, listener.getsockname()[1], [post_logs])
        gc.freeze()  # Else each full collection walks all that was imported, and a page waits for it.
        # An access log would hold the sign-in token.
        Server(uvicorn.Config(app, access_log=False, log_config=None, date_header=False)).run([listener])


def _collect(home: Home) -> bool:
    """Returns whether a successor may start."""
    pulse, stopped, complain = Pulse(), [], _Complaints()
    config = load_config(home)
    listener = control.listen(home, config)
    if config.collector.port not in (None, 0, port := listener.getsockname()[1]):
        log.error("Port %d is taken, so the collector listens on %d.", config.collector.port, port)
    with closing(Rounds(home, pulse)) as rounds:
        signal.signal(signal.SIGTERM, lambda *_: stopped.append(True))
        write_atomically(home.data / control.PID, b"%d" % os.getpid())
        threading.Thread(target=_serve, args=(home, pulse, listener), daemon=True).start()

        def ground() -> object:
            """After an upgrade the next hook starts the new code, and a moved store is not written to."""
            return stamp_of(version.__file__), (stamp_of(home.store) or (0,))[0]

        started_on = ground()
        while not stopped and ground() == started_on and not rounds.idle():
            with shielded(complain):
                rounds.rest(rounds.work())
                complain.last = ""
                continue
            time.sleep(limits.TICK_S)  # What the spool holds cannot be taken in, so it must not wake this.
        pulse.close()
    return not stopped and rounds.config.collector.autostart


def run() -> None:
    home = Home.find()
    home.create()
    if (lock := _take_lock(home)) is None:
        return
    (home.data / control.PID).unlink(missing_ok=True)
    file = RotatingFileHandler(home.log, maxBytes=limits.MAX_LOG_BYTES, backupCount=1, delay=True)
    file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.addHandler(file)  # Only ours: a library's log can quote an address with its secret.
    with open(os.devnull, "wb") as nowhere:  # Until here stderr was the log, for what fails at the start.
        os.dup2(nowhere.fileno(), sys.stderr.fileno())
    # A page's request lets go of the interpreter at each query, and must not wait long to have it back.
    sys.setswitchinterval(limits.THREAD_TURN_S)
    code, hand_over = 1, False
    with shielded(_Complaints()):
        code, hand_over = 0, _collect(home)
    with shielded():
        (home.data / control.PID).unlink(missing_ok=True)
        os.close(lock)
        # A hook that came after the last round found the lock held, and started no collector.
        if hand_over and spool.waiting(home.spool):
            wake_collector(str(home.config_file), str(home.data), sys.executable)
    os._exit(code)  # The server's threads would wait for their connections.
