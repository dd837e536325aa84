"""What the live views show: `status`, `top`, the status line, the Now page and a team's page."""

from typing import Literal

from msgspec import Struct

from runglass.forecast.outlook import Forecast
from runglass.runs.model import Run

Period = Literal["run", "day", "week", "month"]


class Card(Struct):
    session: int  # Its `sessions.id`.
    member: int
    run: Run  # As it stands now, with `stuck` and `context_window` complete.
    project: str | None
    title: str | None
    terminal: str | None
    tokens: int
    cost_usd: float | None  # None if nothing of it has a price, or its agent reports no tokens.
    lower_bound: bool  # Some of its requests have no price, or no final token count.
    forecast: Forecast | None
    unpriced: bool = False  # Some of its requests have no price.


class Budget(Struct):
    period: Period
    key: str  # Which one of its period: the first day's date, or a run's id.
    budget_usd: float
    spent_usd: float
    lower_bound: bool


class Limit(Struct):
    """A subscription's official limit, as it was last read."""

    agent: str
    window_minutes: int
    used_percent: float
    read_at: int
    resets_at: int | None
    reached_at: int | None  # When the present pace uses it up, if that is before it resets.


class Board(Struct):
    now: int
    cards: list[Card]  # Open runs: waiting first, then stuck, each the longest first.
    ended: list[Card]  # The latest runs that are over, newest first.
    running: int  # These two count all, also beyond `limits.MAX_CARDS`.
    waiting: int
    today_usd: float
    today_lower_bound: bool
    budgets: list[Budget]  # A run's budget is that of the dearest open run.
    limits: list[Limit]
