"""Runs as users and scripts see them."""

from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from runglass import clock
from runglass.pricing.money import dollars
from runglass.reports.filters import Filter
from runglass.runs.model import OPEN, State
from runglass.runs.present import present
from runglass.store import heard
from runglass.store.database import Database
from runglass.store.runs import StoredRun, chosen_runs, every_chosen_run

QUANTILES = ("p10", "p25", "p50", "p75", "p90")
Quantiles = dict[str, float]


class RunRow(Struct):
    id: str
    agent: str
    session_id: str
    state: State
    category: str
    started_at: str
    ended_at: str | None
    active_s: float
    waiting_s: float
    tool_calls: int
    plan_done: int | None
    plan_total: int | None
    cost_usd: float | None  # None where no tokens were reported, or none has a price.
    forecast: Quantiles | None
    lower_bound: bool
    unpriced: bool
    tokens: int | None
    tool_failures: int
    subagents: int
    compactions: int
    project: str | None
    branch: str | None
    model: str | None
    prompt: str | None  # Only where prompts are kept.
    session: int  # Its `sessions.id`.
    member: int


def presented(db: Database, found: Sequence[StoredRun], now: int) -> list[StoredRun]:
    """As they stand now: an open run that has long been silent, or whose machine has, is unknown."""
    silent = heard.silent(db, [each.session for each in found if each.run.state in OPEN], now)
    listed = []
    for each in found:
        if each.run.state in OPEN:
            run = each.run
            if each.session in silent and present(run, now).state in OPEN:
                run = replace(run, lapses_at=now, lapses_to="unknown")
            each = each._replace(run=present(run, now))
        listed.append(each)
    return listed


def run_row(stored: StoredRun, forecast: Quantiles | None = None) -> RunRow:
    run = stored.run
    return RunRow(
        id=run.id,
        agent=run.agent,
        session_id=run.session_id,
        state=run.state,
        category=run.category,
        started_at=clock.iso(run.started_at),
        ended_at=None if run.ended_at is None else clock.iso(run.ended_at),
        active_s=run.active_ms / 1000,
        waiting_s=run.waiting_ms / 1000,
        tool_calls=run.tool_calls,
        plan_done=run.plan_done,
        plan_total=run.plan_total,
        cost_usd=None if stored.cost is None else dollars(stored.cost),
        forecast=forecast,
        lower_bound=stored.lower_bound,
        unpriced=stored.unpriced,
        tokens=stored.tokens if stored.requests else None,
        tool_failures=run.tool_failures,
        subagents=run.subagents,
        compactions=run.compactions,
        project=stored.project,
        branch=run.branch,
        model=run.model,
        prompt=(run.prompt.text or None) if run.prompt else None,
        session=stored.session,
        member=stored.member,
    )


def runs(
    db: Database,
    chosen: Filter,
    now: int,
    limit: int | None = None,
    first: Literal["latest", "dearest"] = "latest",
    forecast: Callable[[StoredRun], Quantiles | None] | None = None,
) -> list[RunRow]:
    """The runs that started in the period. `forecast` is asked about those that are running."""
    whole = limit is None and first == "latest"
    return [
        run_row(each, forecast(each) if forecast and each.run.state == "running" else None)
        for some in (every_chosen_run(db, chosen) if whole else [chosen_runs(db, chosen, first, limit)])
        for each in presented(db, some, now)
    ]
