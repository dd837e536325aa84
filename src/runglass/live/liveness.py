"""What no hook reports: that a client died, that a permission was granted, that silence is healthy."""

from collections.abc import Iterator
from typing import Any

from runglass import limits
from runglass.agents.status import Status, reader
from runglass.capture import process
from runglass.config import Config
from runglass.facts.events import Event, Kind
from runglass.facts.model import Client, Facts, Session
from runglass.runs.model import Run
from runglass.store import sessions
from runglass.store.database import Database
from runglass.store.runs import StoredRun

Sleep = tuple[int, int]  # When the machine fell asleep, and for how long.


def look(
    db: Database, config: Config, runs: list[StoredRun], now: int, sleep: Sleep | None
) -> Iterator[Facts]:
    """What processes and status files add to the facts of some open runs."""
    statuses = {
        agent: read(config.folders.get(agent, ()))
        for agent in {each.run.agent for each in runs}
        if (read := reader(agent))
    }
    # Events concern all of a session's open runs, and the client's status is that of the latest.
    for session, run in {each.session: each.run for each in runs}.items():
        if (stored := sessions.get(db, session)) is None:
            continue
        status = statuses.get(run.agent, {}).get(run.session_id)
        if status and status.written_at < run.started_at - limits.LATE_HOOK_MS:
            status = None  # An earlier client's.
        client = stored.session.client
        events = judge(run, status, _lives(run, client, status), now, bool(client and client.unattended))
        if sleep and sleep[0] < (run.lapses_at or 0):
            events.append(_event(run, "slept", sleep[0], count=sleep[1]))
        if events:
            yield Facts(Session(run.agent, run.session_id, now), events, horizon=now)


def judge(run: Run, status: Status | None, lives: bool | None, now: int, unattended: bool) -> list[Event]:
    """`lives` is None where the client's process cannot be seen from here."""
    if lives is False:
        return [_event(run, "process_gone", max(now, run.last_at))]
    events = list(_disagreement(run, status, now, unattended)) if status else []
    at_work = status.state != "idle" if status and status.state else bool(run.step or run.state == "waiting")
    lapsing = run.lapses_to == "unknown" and now >= (run.lapses_at or 0) - limits.VOUCH_BEFORE_MS
    if lives and at_work and lapsing:
        events.append(_event(run, "alive", now))
    return events


def _disagreement(run: Run, status: Status, now: int, unattended: bool) -> Iterator[Event]:
    """Hooks and the status file report one change a moment apart, so each is given time to catch up."""
    calm_for = now - max(status.since, run.last_at)
    if status.state == "busy" and run.state == "waiting":
        asked_at = run.waits[-1].started_at
        late_hook = asked_at - status.since <= limits.END_SKEW_MS and now - asked_at >= limits.STATUS_GRACE_MS
        if status.since > asked_at or late_hook:
            yield _event(run, "busy", max(status.since, asked_at))
    elif status.since < run.started_at:
        return
    elif status.state == "waiting" and run.state == "running":
        if calm_for >= limits.STATUS_GRACE_MS and not unattended:
            at = max(status.since, run.last_at + 1)
            yield _event(run, "waiting", at, detail=status.reason, tool=run.step and run.step.name)
    elif status.state == "idle" and not run.held and calm_for >= limits.SETTLE_MS:
        yield _event(run, "idle", max(status.since, run.last_at))


def _event(run: Run, kind: Kind, at: int, **fields: Any) -> Event:
    return Event(f"{kind}:{run.id}:{at}", at, kind, **fields)


def _lives(run: Run, client: Client | None, status: Status | None) -> bool | None:
    if status and status.pid:
        return runs_here(status.pid, status.started, status.written_at)
    # A session can be resumed where no hooks are installed, and then its last known client is not this run's.
    if client and client.pid and run.hook and client.host == process.host():
        return runs_here(client.pid, client.started, client.at)
    return None


def runs_here(pid: int, started: str, seen_at: int) -> bool | None:
    """Whether the process that had this pid at `seen_at` still runs."""
    import psutil

    try:
        found = psutil.Process(pid)
        if found.status() == psutil.STATUS_ZOMBIE:
            return False
        return process.started(pid) == started if started else found.create_time() * 1000 <= seen_at + 1000
    except (psutil.NoSuchProcess, OverflowError):
        return False
    except psutil.AccessDenied:
        return None
