"""The live board: what is going on now, with the runs that need the user first."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from runglass import limits
from runglass.config import Config
from runglass.live.budgets import Members, current_limits, period_budgets, run_budgets, spent
from runglass.live.model import Board, Card
from runglass.pricing.money import dollars
from runglass.reports.runs import presented
from runglass.runs.model import OPEN, Run
from runglass.runs.stuck import stalled
from runglass.store import sessions
from runglass.store.database import LOCAL, Database
from runglass.store.recent import latest_ended
from runglass.store.runs import StoredRun, open_runs

if TYPE_CHECKING:
    from runglass.live.forecasts import Forecasts
    from runglass.pricing.table import Prices


def board(
    db: Database,
    config: Config,
    now: int,
    members: Members = (LOCAL,),
    forecasts: "Forecasts | None" = None,
    prices: "Prices | None" = None,
) -> Board:
    """A caller that asks often keeps one `Forecasts`. `prices` know the size of a model's context."""
    member = members[0] if members and len(members) == 1 else None
    stored = open_runs(db, member, now - limits.WATCHED_MS)
    shown = presented(db, [each for each in stored if members is None or each.member in members], now)
    going = sorted((each for each in shown if each.run.state in OPEN), key=lambda each: urgency(each.run))
    since = now - limits.ENDED_CARDS_MS
    over = [each for each in shown if each.run.state not in OPEN and each.run.last_at >= since]
    over += latest_ended(db, members, since, limits.ENDED_CARDS)
    over.sort(key=lambda each: -(each.run.ended_at or each.run.last_at))
    if going and forecasts is None:
        forecasts = new_forecasts(db)
    cards = [card(db, each, now, forecasts, prices) for each in going[: limits.MAX_CARDS]]
    waiting = sum(each.run.state == "waiting" for each in going)
    _, today = spent(db, config, "day", now, members)
    return Board(
        now=now,
        cards=sorted(cards, key=lambda card: urgency(card.run)),
        ended=[card(db, each, now, None, prices) for each in over[: limits.ENDED_CARDS]],
        running=len(going) - waiting,
        waiting=waiting,
        today_usd=today.cost_usd,
        today_lower_bound=today.lower_bound,
        budgets=run_budgets(config.budgets, going)[:1] + period_budgets(db, config, now),
        limits=[] if member is None else current_limits(db, member, now),
    )


def new_forecasts(db: Database) -> "Forecasts":
    """Imported only when something runs, since every command looks at the board."""
    from runglass.live.forecasts import Forecasts

    return Forecasts(db)


def urgency(run: Run) -> tuple[int, int, str]:
    if run.state == "waiting":
        return 0, run.waits[-1].started_at, run.id
    return 1 if run.stuck else 2, run.started_at, run.id


def card(
    db: Database, found: StoredRun, now: int, forecasts: "Forecasts | None", prices: "Prices | None" = None
) -> Card:
    """`found` is presented already."""
    run, stored, forecast = found.run, sessions.get(db, found.session), None
    if stored and forecasts and run.state == "running":
        forecast = forecasts.of(stored, run, now)
        command = run.step.command if run.step else None
        usual_ms = forecasts.usual_ms(command, found.member) if command else None
        run = replace(run, stuck=stalled(run, now, usual_ms, bool(forecast and forecast.overdue)))
    if prices and run.model and run.context_window is None:
        window = prices.context_window(run.model)
        # A model can be run with a larger window than its usual one.
        run = replace(run, context_window=window if (run.context_tokens or 0) <= (window or 0) else None)
    client = stored.session.client if stored else None
    return Card(
        session=found.session,
        member=found.member,
        run=run,
        project=found.project,
        title=stored.session.title if stored else None,
        terminal=(client.terminal or None) if client and run.hook else None,
        tokens=found.tokens,
        cost_usd=None if found.cost is None else dollars(found.cost),
        lower_bound=found.lower_bound,
        forecast=forecast,
        unpriced=found.unpriced,
    )
