"""The team's budgets: each crossing is raised once for all server processes, and goes to the reporters."""

import threading
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from runglass import limits
from runglass.config import Config
from runglass.errors import shielded, trace
from runglass.live.budgets import Crossing, budget_crossing, period_budgets, run_budgets
from runglass.projects import matches
from runglass.reporters.entries import Configured, configured
from runglass.reporters.notices import envelope
from runglass.reporters.process import ReporterProcess
from runglass.reporters.protocol import Event, Refused, RetryLater, name_of
from runglass.store import members, upkeep
from runglass.store.database import Database
from runglass.store.pool import Pool
from runglass.store.recent import latest_ended
from runglass.store.runs import StoredRun, open_runs
from runglass.team.environment import log
from runglass.team.secrets import digest


def _crossings(db: Database, config: Config, now: int) -> Iterator[tuple[Crossing | None, StoredRun | None]]:
    for budget in period_budgets(db, config, now):
        yield budget_crossing(budget), None
    if config.budgets.run is not None:
        within_s, most = limits.ALERT_RUNS
        since = now - within_s * 1000
        for run in [*open_runs(db, None, since), *latest_ended(db, None, since, most)]:
            for budget in run_budgets(config.budgets, [run]):
                yield budget_crossing(budget), run


def _wants(entry: Configured, event: Event) -> bool:
    """A reporter that is narrowed to some projects gets nothing that is about all of them."""
    patterns, project = entry.common.projects, event.get("project")
    covered = patterns is None or (project is not None and any(matches(p, project) for p in patterns))
    return covered and entry.wants(name_of(event))


def raise_alerts(db: Database, config: Config, now: int) -> None:
    reporters = configured(config.reporters)
    for crossing, run in _crossings(db, config, now):
        if crossing is None:
            continue
        key, fields = f"{crossing.key}:{crossing.level}", crossing.fields
        if run and (member := members.get(db, run.member)):
            key += f":{member.id}"
            about = {"agent": run.run.agent, "session_id": run.run.session_id, "project": run.project}
            fields = {**fields, **about, "member": member.email}
        # The id is the same however often it is sent, so that a receiver can drop a repeat.
        event = envelope(crossing.name, digest(key)[:32], now, fields, None)
        waiting = [entry.label for entry in reporters if _wants(entry, event)]
        whose, session = (run.member, run.session) if run else (None, None)
        upkeep.raise_alert(db, upkeep.Alert(key, now, whose, session, event, waiting))


def doubts(config: Config, folder: Path) -> Iterator[str]:
    """The reporters that would miss an alert. A server says so as it starts, not when a budget is spent."""
    for entry in configured(config.reporters):
        if entry.active and not (entry.wants("budget.warning") or entry.wants("budget.exceeded")):
            yield f'Reporter {entry.label} gets nothing from a server without `events = ["budget.*"]`.'
        elif entry.active:
            with closing(ReporterProcess(entry, folder)) as reporter:
                try:
                    reporter.open()
                except RetryLater as error:
                    yield f"Reporter {entry.label}: {error}"


class Courier:
    """Delivers at least once, with a thread and a process for each reporter, which can harm nothing else."""

    def __init__(self, pool: Pool, folder: Path) -> None:
        self._pool, self._folder = pool, folder
        self.threads: dict[str, threading.Thread] = {}

    def send(self, config: Config, now: int) -> None:
        for entry in configured(config.reporters):
            busy = entry.label in self.threads and self.threads[entry.label].is_alive()
            if entry.active and not busy and self._waiting(entry, now):
                self.threads[entry.label] = threading.Thread(
                    target=self._work, args=(entry, now), daemon=True
                )
                self.threads[entry.label].start()

    def _waiting(self, entry: Configured, now: int) -> list[upkeep.Alert]:
        with self._pool.connection() as db:
            alerts = upkeep.undelivered(db, now - limits.ALERT_RETRY_S * 1000)
        return [alert for alert in alerts if entry.label in alert.waiting]

    def _work(self, entry: Configured, now: int) -> None:
        with (
            shielded(lambda error: log.error("Alerts: %s", trace(error))),
            closing(ReporterProcess(entry, self._folder)) as reporter,
        ):
            for alert in self._waiting(entry, now):
                try:
                    reporter.report(alert.event)
                except (RetryLater, Refused) as error:
                    log.error("Reporter %s did not take an alert: %s", entry.label, error)
                    if isinstance(error, RetryLater):
                        break  # The others would only fail alike, each after its timeout.
                else:
                    with self._pool.connection() as db:
                        upkeep.note_delivered(db, alert.key, entry.label)
