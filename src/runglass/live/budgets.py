"""Budgets and plan limits: how much of each is used, and which threshold that has crossed."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from runglass import clock, limits
from runglass.config import Budgets, Config
from runglass.facts.model import PlanLimit
from runglass.live.model import Budget, Limit, Period
from runglass.pricing.money import dollars, units
from runglass.reports.amounts import Amount, Tally, tallies
from runglass.reports.filters import zone_named
from runglass.reports.steps import step_at
from runglass.store import plan_limits
from runglass.store.database import Database
from runglass.store.runs import StoredRun, uncounted_runs
from runglass.store.selection import Selection

Members = tuple[int, ...] | None  # None is everyone.


class Crossing(NamedTuple):
    name: str  # The event's.
    key: str  # The same for both thresholds of one budget in one period.
    level: int  # 1 for the warning, 2 once it is used up.
    fields: dict[str, Any]


def spent(db: Database, config: Config, period: Period, now: int, members: Members) -> tuple[str, Amount]:
    """The key of the calendar day, week or month that `now` is in, and its cost so far."""
    assert period != "run"
    step = step_at(now, period, zone_named(config.timezone))
    chosen = Selection(since=step.since, until=step.until, members=members)
    amount = Amount(**Tally(tallies(db, chosen).values()).fields())
    amount.lower_bound |= uncounted_runs(db, chosen) > 0
    return step.key, amount


def period_budgets(db: Database, config: Config, now: int) -> list[Budget]:
    """Everyone's spending counts, also where a member of a team sees only their own runs."""
    budgets = []
    for period in ("day", "week", "month"):
        if (allowed := getattr(config.budgets, period)) is not None:
            key, amount = spent(db, config, period, now, None)
            budgets.append(Budget(period, key, allowed, amount.cost_usd, amount.lower_bound))
    return budgets


def run_budgets(budgets: Budgets, runs: Iterable[StoredRun]) -> list[Budget]:
    """One for each run whose cost is known, the dearest first."""
    if budgets.run is None:
        return []
    found = [
        Budget("run", each.run.id, budgets.run, dollars(each.cost), each.lower_bound)
        for each in runs
        if each.cost is not None
    ]
    return sorted(found, key=lambda budget: -budget.spent_usd)


def budget_crossing(budget: Budget) -> Crossing | None:
    used, allowed = units(budget.spent_usd), units(budget.budget_usd)
    if used < round(allowed * limits.WARN_AT):
        return None
    over = used > allowed
    fields: dict[str, Any] = {
        "period": budget.period,
        "budget_usd": budget.budget_usd,
        "spent_usd": budget.spent_usd,
    }
    if budget.period == "run":
        fields["run_id"] = budget.key
    # A budget that is raised has new thresholds.
    key = f"budget:{budget.period}:{budget.key}:{budget.budget_usd}"
    return Crossing("budget.exceeded" if over else "budget.warning", key, 1 + over, fields)


def limit_crossing(limit: Limit) -> Crossing | None:
    if limit.used_percent < 100 * limits.WARN_AT:
        return None
    over = limit.used_percent >= 100
    fields = {
        "agent": limit.agent,
        "window_minutes": limit.window_minutes,
        "used_percent": limit.used_percent,
        "resets_at": None if limit.resets_at is None else clock.iso(limit.resets_at),
    }
    key = f"limit:{limit.agent}:{limit.window_minutes}"
    return Crossing("limit.reached" if over else "limit.warning", key, 1 + over, fields)


def current_limits(db: Database, member: int, now: int) -> list[Limit]:
    """A reading whose window has reset since is left out: what is used of the new one is not known."""
    found = []
    for reading in plan_limits.latest(db, member):
        window_ms = reading.window_minutes * 60_000
        if now < (reading.resets_at or reading.at + window_ms):
            since = now - round(window_ms * limits.PACE_SHARE)
            first = plan_limits.earliest_beside(db, member, reading, since, limits.SAME_WINDOW_MS)
            found.append(
                Limit(
                    *(reading.agent, reading.window_minutes, reading.used_percent, reading.at),
                    *(reading.resets_at, reached_at(first, reading, now)),
                )
            )
    return found


def reached_at(first: PlanLimit, latest: PlanLimit, now: int) -> int | None:
    """When the pace since the first of two readings uses the limit up. A pause since then slows the pace."""
    gained, left = latest.used_percent - first.used_percent, 100 - latest.used_percent
    if gained <= 0 or left <= 0 or latest.at - first.at < limits.PACE_MIN_MS:
        return None
    now = max(now, latest.at)
    ahead = left / gained * (now - first.at)
    resets_at = latest.resets_at or latest.at + latest.window_minutes * 60_000
    return now + round(ahead) if ahead < resets_at - now else None
