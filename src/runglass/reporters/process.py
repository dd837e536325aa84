"""Runs a reporter in a worker process, and starts another when it has hung or exited."""

import json
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from runglass import limits
from runglass.reporters.entries import Configured
from runglass.reporters.protocol import Event, Refused, RetryLater
from runglass.reporters.worker import kill

Process = subprocess.Popen[bytes]


def _kill(process: Process) -> None:
    if process.returncode is None:  # Until it is waited for, its id is not given to another process.
        with suppress(OSError):
            kill(process.pid)


class ReporterProcess:
    """`folder` is where relative paths start: the config's. Every failure is `RetryLater` or `Refused`."""

    def __init__(self, entry: Configured, folder: Path) -> None:
        self._entry, self._folder = entry, folder
        self._process: Process | None = None
        self._asking = False

    def open(self) -> None:
        """Loads the reporter, unless it is loaded."""
        if self._process and self._process.poll() is None:
            return
        self.close()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "runglass.reporters.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self._folder,
            start_new_session=True,
            umask=0o077 if sys.platform != "win32" else -1,
        )
        try:
            self._ask((self._entry.options, self._entry.common.timeout), limits.REPORTER_LOAD_S)
        except (RetryLater, Refused) as error:
            self.close()
            raise RetryLater(f"Cannot be loaded: {error}") from None

    def report(self, event: Event, private: bool = False) -> None:
        """With `private`, the event holds content, so an error's text is not passed on."""
        self.open()
        self._ask((event, private), self._entry.common.timeout)

    def _ask(self, request: object, seconds: float) -> None:
        process = self._process
        if not (process and process.stdin and process.stdout):
            raise RetryLater("It was stopped.")
        late = threading.Event()

        def ring() -> None:
            late.set()
            _kill(process)

        alarm = threading.Timer(seconds + limits.REPORT_GRACE_S, ring)
        alarm.daemon = True
        line = b""
        self._asking = True
        alarm.start()
        try:
            with suppress(OSError, ValueError):  # Its pipes are broken or closed: it has gone.
                pickle.dump(request, process.stdin)
                process.stdin.flush()
                line = process.stdout.readline()
            if not line.endswith(b"\n"):
                code = process.wait()
                if late.is_set():
                    raise RetryLater(f"It took more than {seconds:g} s, and was stopped.")
                if code < 0:
                    raise RetryLater(f"It was ended by a signal ({signal.strsignal(-code)}).")
                raise RetryLater(f"It exited with code {code}.")
        except KeyboardInterrupt:
            _kill(process)
            raise
        finally:
            alarm.cancel()
            self._asking = False
        if verdict := json.loads(line):
            text = verdict["error"]
            raise Refused(text) if verdict["refused"] else RetryLater(text, verdict["seconds"])

    def close(self) -> None:
        process, self._process = self._process, None
        if not (process and process.stdin and process.stdout):
            return
        if self._asking:
            _kill(process)
        with suppress(OSError):
            process.stdin.close()
        try:
            process.wait(limits.REPORT_GRACE_S)
        except subprocess.TimeoutExpired:
            _kill(process)
            process.wait()
        process.stdout.close()
