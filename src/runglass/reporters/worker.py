"""The process in which one reporter runs, so that nothing it does can harm the collector or another.

It reads pickles: first its entry, then events. It answers each with one line of JSON.
"""

import copy
import faulthandler
import json
import os
import pickle
import queue
import signal
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

from runglass import limits
from runglass.bytecode import survive_torn_caches
from runglass.errors import shielded
from runglass.reporters.failures import describe
from runglass.reporters.loading import call, load
from runglass.reporters.protocol import Options, Refused, Reporter, RetryLater


def kill(pid: int) -> None:
    """Ends a worker, and on POSIX whatever its reporter started."""
    if hasattr(os, "killpg"):
        os.killpg(pid, signal.SIGKILL)
    else:
        os.kill(pid, signal.SIGTERM)


def _verdict(error: BaseException, options: Options, private: bool) -> dict[str, object]:
    asked = error.seconds if isinstance(error, RetryLater) else None
    return {
        "error": describe(error, options, private),
        "refused": isinstance(error, Refused),
        "seconds": asked if isinstance(asked, int | float) else None,
    }


class Worker:
    def __init__(self, requests: IO[bytes], answers: IO[bytes]) -> None:
        self._requests, self._answers = requests, answers
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._busy = False

    def _listen(self) -> None:
        """Also notices that the collector has gone, after which a delivery must not race the next one's."""
        try:
            while True:
                self._inbox.put(pickle.load(self._requests))
        except (EOFError, pickle.UnpicklingError):
            if not self._busy:
                self._inbox.put(None)
                time.sleep(limits.REPORT_GRACE_S)  # For the reporter's own clean-up at exit.
            kill(os.getpid())

    def _answer(self, work: Callable[[], object], options: Options, seconds: float, private: bool) -> None:
        verdict: dict[str, object] = {}
        self._busy = True
        # The last resort, should the collector die while a reporter hangs without letting threads run.
        faulthandler.dump_traceback_later(seconds + 2 * limits.REPORT_GRACE_S, exit=True)
        with shielded(lambda error: verdict.update(_verdict(error, options, private))):
            try:
                work()
            except SystemExit as leaving:  # Python would print its text to a stream that nobody reads.
                if not isinstance(leaving.code, str):
                    raise
                verdict.update(_verdict(leaving, options, private))
        faulthandler.cancel_dump_traceback_later()
        self._busy = False
        self._answers.write(json.dumps(verdict).encode() + b"\n")
        self._answers.flush()

    def serve(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        if (first := self._inbox.get()) is None:
            return
        options, timeout = first
        loaded: list[Reporter] = []
        self._answer(lambda: loaded.append(load(options, Path.cwd())), options, limits.REPORTER_LOAD_S, False)
        while loaded and (request := self._inbox.get()) is not None:
            event, private = request
            self._answer(partial(call, loaded[0], event, copy.deepcopy(options)), options, timeout, private)


def main() -> None:
    survive_torn_caches()
    requests, answers = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1):  # What a reporter prints or reads must not touch the pipes.
        os.dup2(nowhere, stream)
    Worker(requests, answers).serve()


if __name__ == "__main__":
    main()
