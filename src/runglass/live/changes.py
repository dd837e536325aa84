"""Which changes of a run are news, given what has been told of it. Pure."""

from typing import NamedTuple

from msgspec import Struct

from runglass.runs.model import OPEN, Run, State, Stuck
from runglass.runs.present import settles_at, settling
from runglass.runs.stuck import WORDS


class Told(Struct):
    started_at: int
    state: State | None = None
    wait_at: int = 0  # The start of the latest wait told. A second witness can only move it back.
    stuck: list[Stuck] = []


class Change(NamedTuple):
    name: str
    at: int
    state: State
    reason: str | None = None


def changes(run: Run, told: Told, now: int) -> list[Change]:
    """What has happened to a presented run since `told`, in order. `told` is brought up to date."""
    news: list[Change] = []

    def tell(name: str, at: int, state: State, reason: str | None = None) -> None:
        news.append(Change(f"run.{name}", at, state, reason))
        told.state = state

    if told.state is None:
        tell("started", run.started_at, "running")
    waits = [wait for wait in run.waits if wait.started_at <= told.wait_at][-1:]
    for wait in waits + [wait for wait in run.waits if wait.started_at > told.wait_at]:
        if wait.started_at > told.wait_at:
            told.wait_at = wait.started_at
            tell("waiting", wait.started_at, "waiting", wait.reason)
        if told.state == "waiting" and wait.ended_at is not None and wait.ended_at != run.ended_at:
            tell("resumed", wait.ended_at, "running")
    if run.state in OPEN and told.state != run.state:
        reason = run.waits[-1].reason if run.state == "waiting" else None
        tell("waiting" if reason else "resumed", now, run.state, reason)
    # A run hovers about a threshold, so each reason is told once.
    if run.state == "running" and run.stuck and run.stuck not in told.stuck:
        told.stuck.append(run.stuck)
        tell("stuck", now, "running", WORDS[run.stuck])
    if run.state not in OPEN and told.state != run.state and not settling(settles_at(run), now):
        tell(run.state, max(run.signed_at or 0, run.last_at), run.state)
    return news
