"""A run as it stands at a given time. Stored runs know only their facts, so every reader comes here."""

from msgspec.structs import replace

from runglass import limits
from runglass.runs.model import OPEN, Run, Wait


def present(run: Run, now: int) -> Run:
    """An open run's times count on to `now`, unless it has been silent for too long to call it open."""
    if run.state not in OPEN:
        return run
    if run.lapses_at is not None and now >= run.lapses_at:
        return replace(
            run,
            state=run.lapses_to,
            ended_at=run.last_at,
            sign="stop" if run.lapses_to == "finished" else "silence",
            signed_at=run.lapses_at,
            waits=[Wait(wait.started_at, wait.ended_at or run.last_at, wait.reason) for wait in run.waits],
            activity=None,
            step=None,
            stuck=None,
            held=False,
        )
    since = max(0, now - run.last_at)
    if run.state == "waiting":
        return replace(run, waiting_ms=run.waiting_ms + since)
    return replace(run, active_ms=run.active_ms + since)


def settles_at(run: Run) -> int:
    """When an ended run's outcome and cost can be passed on: by then the slower witness has spoken."""
    return (run.signed_at or run.last_at) + (limits.SETTLE_HOOKED_MS if run.settled else limits.SETTLE_MS)


def settling(due_at: int, now: int) -> bool:
    """What is due further ahead than any such wait was dated before the clock was set back."""
    return now < due_at <= now + limits.SETTLE_MS + limits.END_SKEW_MS
