"""Helpers for testing a reporter of your own. For example:

    def test_a_failed_run_is_noted(tmp_path):
        log = tmp_path / "log"
        deliver("my_reporter.py:report", sample_event("run.failed"), events=["run.*"], path=str(log))
        assert "failed" in log.read_text()

`runglass reporters test` tries the same reporter in a process of its own, as the collector runs it.
"""

import json
from pathlib import Path
from typing import Any

from runglass.errors import UserError
from runglass.reporters.entries import configured
from runglass.reporters.loading import call, load
from runglass.reporters.protocol import Event, name_of
from runglass.reporters.samples import NAMES, sample_event

__all__ = ["deliver", "sample_event", "sample_events"]


def sample_events(detail: bool = False) -> list[Event]:
    """One event of each usual name, hooks' and derived ones."""
    return [sample_event(name, detail) for name in NAMES]


def deliver(use: object, *events: Event, **options: Any) -> list[Event]:
    """Loads a reporter as runglass does, and calls it with each event that its `events` option chooses.

    `use` is what the config would say, or the function or object itself. Whatever it raises reaches you.
    Returns the events that it was given.
    """
    [entry] = configured([{"use": use, **options}])
    if entry.problem:
        raise UserError(entry.problem)
    report = load(entry.options, Path.cwd())
    chosen = [event for event in events if entry.wants(name_of(event))]
    for event in chosen:
        call(report, json.loads(json.dumps(event)), dict(entry.options))  # As it comes out of the outbox.
    return chosen
