"""Now: what runs, what needs the user, and what today has cost."""

from functools import partial

from litestar import Response, get
from msgspec import Struct

from runglass import limits
from runglass.live import words
from runglass.live.model import Card
from runglass.reports.filters import Filter, zone_named
from runglass.reports.series import series
from runglass.reports.sessions import sessions
from runglass.reports.steps import Unit, step_at
from runglass.reports.usage import totals
from runglass.web import labels, present
from runglass.web.address import Address
from runglass.web.asked import Asked
from runglass.web.charts import trend
from runglass.web.pages.frame import usual_period
from runglass.web.render import page
from runglass.web.site import AnyRequest, visiting


@get("/", sync_to_thread=True)
def now(request: AnyRequest) -> Response[str]:
    with visiting(request) as visit:
        board, zone = present.board_of(request, visit), zone_named(visit.config.timezone)
        day = step_at(board.now, "day", zone)
        today = Filter(since=day.since, until=day.until, zone=zone, members=visit.sessions)
        hours = series(visit.db, today, "hour", "project", trend.STACKS)
        before = trend.period_before(today, board.now)
        # Until something has happened today, the page looks back.
        unit: Unit = "hour"
        chosen, drawn = today, hours
        if not hours.rows:
            usual = Asked().filter(visit, visit.sessions, usual_period(visit, visit.sessions))
            chosen = trend.closed(visit.db, usual, board.now)
            unit = trend.unit_for(visit.db, chosen)
            drawn = series(visit.db, chosen, unit, "project", trend.STACKS)
        slots = trend.slots(drawn.steps, unit, chosen, Address(request), "/usage")
        latest = partial(sessions, visit.db, Filter(members=visit.sessions), board.now)
        return page(
            request,
            visit,
            "now.html",
            now=board.now,
            board=board,
            live=words,
            today=hours.totals,
            drawn=drawn,
            unit=unit,
            looks_back=not hours.rows,
            latest=[] if board.ended else latest(limit=limits.LATEST_SESSIONS).sessions,
            tone=trend.tone,
            yesterday=totals(visit.db, before) if before else None,
            chart=trend.chart(drawn, slots, "cost", labels.project),
            when=partial(labels.moment, zone=zone, now=board.now),
        )


class Attention(Struct):
    id: str
    state: str
    news: str  # What a notification would say; empty while it simply works.
    place: str


def _news(card: Card) -> str:
    run = card.run
    if run.state == "running":
        return f"Stuck: {words.why_stuck(run)}" if run.stuck else ""
    said = {"waiting": words.doing(run), "cancelled": "was cancelled", "unknown": "may have stopped"}
    return f"{words.agent_name(run.agent)} {said.get(run.state, run.state)}"


@get("/attention", sync_to_thread=True)
def attention(request: AnyRequest) -> list[Attention]:
    """For the tab's title and notifications, on whichever page is open."""
    with visiting(request) as visit:
        board = present.board_of(request, visit)
    return [
        Attention(
            f"{card.session} {card.run.id}",
            card.run.state,
            _news(card),
            " · ".join(filter(None, (labels.project(card.project), card.run.branch))),
        )
        for card in board.cards + board.ended
    ]
