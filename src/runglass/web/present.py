"""What a page and the API both show, and that takes more than one report."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from runglass import clock, limits
from runglass.forecast.replay import Evaluation, Score
from runglass.live import learning
from runglass.live.board import board
from runglass.live.forecasts import Forecasts
from runglass.live.model import Board
from runglass.reports.filters import Filter
from runglass.reports.runs import runs
from runglass.reports.series import Series
from runglass.reports.why import Why, why
from runglass.web.asked import Asked
from runglass.web.site import AnyRequest, Visit


@contextmanager
def forecasts_of(request: AnyRequest, visit: Visit) -> Iterator[Forecasts]:
    """One that earlier requests have warmed, for this request alone."""
    idle: deque[Forecasts] = request.app.state.forecasts
    try:
        forecasts = idle.pop()
    except IndexError:
        forecasts = Forecasts(visit.db)
    forecasts.db = visit.db
    yield forecasts
    idle.append(forecasts)


def board_of(request: AnyRequest, visit: Visit) -> Board:
    with forecasts_of(request, visit) as forecasts:
        return board(visit.db, visit.config, clock.now(), visit.sessions, forecasts, visit.prices)


class CardRow(Struct):
    id: str
    agent: str
    session_id: str
    state: str
    project: str | None
    branch: str | None
    category: str
    started_at: str
    active_s: float
    waiting_s: float
    tool_calls: int
    cost_usd: float | None
    lower_bound: bool


def rows_of(shown: Board) -> list[CardRow]:
    return [
        CardRow(
            *(run.id, run.agent, run.session_id, run.state, card.project, run.branch, run.category),
            *(clock.iso(run.started_at), run.active_ms / 1000, run.waiting_ms / 1000, run.tool_calls),
            *(card.cost_usd, card.lower_bound),
        )
        for card in shown.cards + shown.ended
        for run in [card.run]
    ]


def why_of(visit: Visit, summed: Filter, own: Filter) -> Why:
    """The causes of all that the viewer may add up, with only such runs as they may see."""
    now = clock.now()
    found = why(visit.db, summed, now, dearest=0)
    found.dearest_runs = [
        run for run in runs(visit.db, own, now, limits.DEAREST_SHOWN, "dearest") if run.cost_usd
    ]
    return found


class Cause(Struct):
    cause: str
    cost_usd: float
    lower_bound: bool


def causes(found: Why) -> Iterator[Cause]:
    for name in ("context_growth", "cache_miss", "subagents", "compaction", "side_calls"):
        yield Cause(name, getattr(found, f"{name}_usd"), found.lower_bound)


class Cell(Struct):
    step: str
    key: str
    tokens: int
    cost_usd: float
    lower_bound: bool
    unpriced: bool


def cells(found: Series) -> Iterator[Cell]:
    for n, step in enumerate(found.steps):
        for s in found.stacks:
            if s.tokens[n]:
                key = "(others)" if s.key is None else s.key
                yield Cell(step.key, key, s.tokens[n], s.cost_usd[n], s.lower_bound[n], s.unpriced[n])


def forecast_record(visit: Visit, asked: Asked) -> Evaluation | None:
    """A forecast learns from one person, so there is no record for several."""
    members = asked.filter(visit, visit.sessions).members
    return learning.recent_evaluation(visit.db, members[0]) if members and len(members) == 1 else None


class Measure(Struct):
    measure: str
    forecast: float
    baseline: float


def measures(record: Evaluation) -> list[Measure]:
    names = Score.__struct_fields__ if record.forecast else ()
    return [Measure(name, getattr(record.forecast, name), getattr(record.baseline, name)) for name in names]
