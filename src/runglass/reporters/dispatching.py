"""`runglass.dispatch`: hands a script's own event to reporters, on threads of the calling process."""

import copy
import logging
import os
import threading
import time
from collections import deque
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from runglass import clock, limits
from runglass.capture.reporters import mark
from runglass.errors import UserError, shielded, trace
from runglass.projects import matches
from runglass.reporters.entries import Configured, configured
from runglass.reporters.failures import describe, holds_content
from runglass.reporters.loading import call, load
from runglass.reporters.protocol import Event, Options, Reporter, name_of

logger = logging.getLogger("runglass")

# Guards `_lines` and every line's queue.
_changed = threading.Condition()
_lines: dict[tuple[str, int], "Line"] = {}


class Line:
    """The events that wait for one reporter, and the thread that works through them in order."""

    def __init__(self, key: tuple[str, int], entry: Configured) -> None:
        self.key, self.entry, self.folder = key, entry, Path.cwd()
        self.events: deque[tuple[Options, Event]] = deque()
        self.added = self.done = 0
        self.deadline = time.monotonic() + limits.REPORTER_LOAD_S
        self.thread = threading.Thread(target=self._work, name=f"runglass {entry.label}", daemon=True)
        self._report: Reporter | None = None

    def _work(self) -> None:
        while True:
            with _changed:
                if not self.events:
                    del _lines[self.key]
                    return
                options, event = self.events.popleft()
            self._attempt(options, event)
            with _changed:
                self.done += 1
                self._allow()

    def _allow(self) -> None:
        self.deadline = time.monotonic() + self.entry.common.timeout + limits.REPORT_GRACE_S
        _changed.notify_all()

    def _attempt(self, options: Options, event: Event) -> None:
        private = holds_content(event, self.entry.common.raw)

        def log(error: BaseException) -> None:
            logger.error("Reporter %s failed: %s", self.entry.label, describe(error, options, private))

        try:
            with shielded(log):
                self._report = self._report or load(options, self.folder)
                with _changed:
                    self._allow()
                call(self._report, event, dict(options))
        except (SystemExit, KeyboardInterrupt) as error:  # On this thread, only the reporter raises these.
            log(error)

    def wait(self, count: int) -> None:
        """Returns when `count` events are done, or the reporter has outstayed its timeout over one."""
        with _changed:
            while self.done < count and self.thread is not threading.current_thread():
                if (left := self.deadline - time.monotonic()) <= 0:
                    logger.error(
                        "Reporter %s hangs. Events waiting: %d.", self.entry.label, count - self.done
                    )
                    return
                _changed.wait(left)


def _finish() -> None:
    with _changed:
        for line in list(_lines.values()):
            line.wait(line.added)


def _forget_parent() -> None:
    global _changed
    _changed = threading.Condition()
    _lines.clear()


@cache
def _finish_at_exit() -> None:
    # `atexit` would be too late: by then thread pools refuse work, so a reporter that uses asyncio or
    # apprise fails, and a `multiprocessing` child never gets there. This is the pools' own hook. Later
    # callbacks run first, so theirs must be in place before ours.
    import concurrent.futures.thread  # noqa: F401

    threading._register_atexit(_finish)  # type: ignore[attr-defined]
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_forget_parent)


def _chosen(entry: Configured, event: Event) -> bool:
    if entry.problem and entry.common.enabled:
        logger.error("%s", entry.problem)
    if entry.common.projects is None:
        return entry.wants(name_of(event))
    folders = [event["cwd"]] if isinstance(event.get("cwd"), str) else []
    return entry.wants(name_of(event)) and any(
        matches(pattern, event.get("project"), folders) for pattern in entry.common.projects
    )


def _queue(entry: Configured, event: Event) -> tuple[Line, int]:
    # Options that are objects can change from call to call, and the reporter is still the same.
    plain = {key: value for key, value in entry.options.items() if isinstance(value, str | int | float)}
    key = (mark(plain) + entry.label, 0 if isinstance(entry.common.use, str) else id(entry.common.use))
    with _changed:
        if (line := _lines.get(key)) is None:
            line = Line(key, entry)
            line.thread.start()
            _lines[key] = line
        line.events.append((entry.options, event))
        line.added += 1
        return line, line.added


def _log(error: Exception) -> None:
    logger.error("dispatch: %s", error if isinstance(error, UserError) else trace(error))


def dispatch(event: Mapping[str, Any], config: Mapping[str, Any], wait: bool = False) -> None:
    """Runs the enabled reporters of `config["reporters"]` on `event`, side by side.

    Returns at once, or with `wait` when they are done. Their errors go to the `runglass` logger and are
    never raised. The process does not end before they are done, or have outstayed their `timeout`.
    The event is passed on as it is, with an `id`, `time` and `agent` where it has none.
    """
    with shielded(_log):
        entries = config.get("reporters") or []
        if not isinstance(entries, list | tuple):
            raise UserError("`reporters` must be a list.")
        whole = {"id": os.urandom(16).hex(), "time": clock.iso(clock.now()), "agent": None, **event}
        ending = not threading.main_thread().is_alive()
        if not ending:
            _finish_at_exit()
        queued = [_queue(e, copy.deepcopy(whole)) for e in configured(entries) if _chosen(e, whole)]
        for line, count in queued if wait or ending else ():
            line.wait(count)
