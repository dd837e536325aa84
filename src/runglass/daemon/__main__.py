"""Runs the collector until it is stopped, idle, or its code or its store is gone."""

import fcntl
import logging
import os
import signal
import socket
import threading
import time
from contextlib import closing
from logging.handlers import RotatingFileHandler

import watchfiles

from runglass import limits, version
from runglass.collector import control
from runglass.config import load_config
from runglass.daemon.rounds import Rounds, stamp_of
from runglass.errors import UserError, shielded, trace
from runglass.home import Home, write_atomically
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


def _take_lock(home: Home) -> bool:
    """It is held until the process ends. Those who only look hold it for an instant."""
    file = os.open(home.data / "collector.lock", os.O_WRONLY | os.O_CREAT, 0o600)
    for _ in range(20):
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.01)
        else:
            return True
    return False


def _watch_spool(home: Home, woken: threading.Event) -> None:
    """Where the system has no watches left, the loop still looks every tick."""
    with shielded(_Complaints()):
        home.spool.mkdir(mode=0o700, exist_ok=True)
        step = limits.SPOOL_STEP_MS
        for _ in watchfiles.watch(home.spool, watch_filter=None, debounce=step, step=step, recursive=False):
            woken.set()


def _serve(home: Home, pulse: Pulse, listener: socket.socket) -> None:
    with shielded(_Complaints()):
        import uvicorn

        from runglass.web.local import local_app
        from runglass.web.otlp import post_logs

        app = local_app(home, pulse, listener.getsockname()[1], [post_logs])
        # An access log would hold the sign-in token.
        uvicorn.Server(uvicorn.Config(app, access_log=False, log_config=None)).run([listener])


def _collect(home: Home) -> None:
    pulse, woken, stopped, complain = Pulse(), threading.Event(), [], _Complaints()
    listener = control.listen(home, load_config(home))
    with closing(Rounds(home, pulse)) as rounds:
        signal.signal(signal.SIGTERM, lambda *_: stopped.append(True))
        write_atomically(home.data / control.PID, b"%d" % os.getpid())
        threading.Thread(target=_watch_spool, args=(home, woken), daemon=True).start()
        threading.Thread(target=_serve, args=(home, pulse, listener), daemon=True).start()

        def ground() -> object:
            """After an upgrade the next hook starts the new code, and a moved store is not written to."""
            return stamp_of(version.__file__), (stamp_of(home.store) or (0,))[0]

        started_on = ground()
        while not stopped and ground() == started_on and not rounds.idle():
            rest = limits.TICK_S
            with shielded(complain):
                rest = rounds.work()
            woken.wait(rest)
            woken.clear()
        pulse.close()


def main() -> None:
    home = Home.find()
    home.create()
    if not _take_lock(home):
        return
    (home.data / control.PID).unlink(missing_ok=True)
    file = RotatingFileHandler(home.log, maxBytes=limits.MAX_LOG_BYTES, backupCount=1, delay=True)
    file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.addHandler(file)  # Only ours: a library's log can quote an address with its secret.
    code = 1
    with shielded(_Complaints()):
        _collect(home)
        code = 0
    (home.data / control.PID).unlink(missing_ok=True)
    os._exit(code)  # The server's threads would wait for their connections.


if __name__ == "__main__":
    main()
