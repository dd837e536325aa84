"""What `wait` waits for, and what it makes of the end."""

from runglass import limits
from runglass.errors import UserError
from runglass.reports.runs import presented
from runglass.runs.model import OPEN, State
from runglass.runs.present import settles_at, settling
from runglass.store import sessions
from runglass.store.database import LOCAL, Database
from runglass.store.recent import runs_named
from runglass.store.runs import StoredRun, last_runs, open_runs, runs_of

NOTHING_RUNNING, TIMED_OUT = 4, 124
_EXIT_CODES: dict[State, int] = {"failed": 1, "cancelled": 3, "unknown": 3, "finished": 0}  # Worst first.


def awaited(db: Database, name: str | None, now: int) -> list[StoredRun]:
    """The run whose id starts with `name`, else that session's latest. Without a name, all open runs."""
    if name is None:
        found = presented(db, open_runs(db, LOCAL, now - limits.WATCHED_MS), now)
        return [each for each in found if each.run.state in OPEN]
    found = runs_named(db, LOCAL, name.strip().lower()) if name.strip() else []
    if len(found) > 1:
        raise UserError(f"Several runs' ids start with {name[:60]!r}. Give more of the id.")
    if not found:
        from runglass.reports.sessions import session_named

        try:
            found = list(last_runs(db, [session_named(db, name)]).values())
        except UserError as error:
            raise UserError(f"{name[:60]!r} names no run and no one session. See `runglass runs`.") from error
    return presented(db, found, now)


def followed(db: Database, before: StoredRun, now: int) -> StoredRun:
    """The same run as it stands now. A second witness can have joined it to another, under that one's id."""
    stored = sessions.get(db, before.session)
    found = runs_of(db, stored, before.run.started_at - limits.WITNESS_SKEW_MS) if stored else []
    same = [each for each in found if each.run.id == before.run.id]
    around = [each for each in found if each.run.started_at <= before.run.started_at + limits.END_SKEW_MS]
    if same or around:
        return presented(db, same or around[-1:], now)[0]
    before.run.state, before.run.sign = "unknown", None  # It was forgotten meanwhile.
    return before


def exit_code(runs: list[StoredRun], now: int) -> int | None:
    """That of the worst outcome, or None while a run is open or its end may yet be corrected."""
    if any(each.run.state in OPEN or settling(settles_at(each.run), now) for each in runs):
        return None
    states = {each.run.state for each in runs}
    return next((code for state, code in _EXIT_CODES.items() if state in states), NOTHING_RUNNING)
