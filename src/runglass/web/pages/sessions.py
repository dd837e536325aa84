"""Sessions: the list, and one session's timeline."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal

from litestar import Response, get
from litestar.params import FromPath, FromQuery, QueryParameter

from runglass import clock, limits
from runglass.errors import UserError
from runglass.reports.sessions import Sort, sessions
from runglass.web import labels
from runglass.web.api import timeline_of
from runglass.web.asked import ALL_TIME, Filters
from runglass.web.charts.curves import curves
from runglass.web.charts.drawing import Drawing
from runglass.web.charts.lanes import lanes
from runglass.web.pages.frame import PageNumber, Paging, filter_bar
from runglass.web.render import page
from runglass.web.site import AnyRequest, visiting

TICKS = 6


@get("/sessions", sync_to_thread=True)
def session_list(
    request: AnyRequest,
    asked: Filters,
    sort: FromQuery[Sort] = "last",
    order: FromQuery[Literal["desc", "asc"]] = "desc",
    q: FromQuery[str] = "",
    number: PageNumber = 1,
) -> Response[str]:
    with visiting(request) as visit:
        chosen = asked.filter(visit, visit.sessions)
        listing = partial(
            sessions, visit.db, chosen, clock.now(), sort, order == "desc", limit=limits.PAGE_ROWS, search=q
        )
        found = listing(offset=(number - 1) * limits.PAGE_ROWS)
        paging = Paging.at(number, found.total)
        if paging.number != number:
            found = listing(offset=paging.rows.start)
        bar = filter_bar(visit, asked, chosen, ALL_TIME, visit.sessions)
        shown = {"rows": found.sessions, "paging": paging, "sort": sort, "order": order, "q": q}
        return page(request, visit, "sessions.html", 200, **bar, **shown)


@get("/sessions/{session:int}", sync_to_thread=True)
def one_session(
    request: AnyRequest,
    asked: Filters,
    session: FromPath[int],
    start: Annotated[int | None, QueryParameter(name="from", ge=0, le=limits.MAX_TIME_MS)] = None,
    end: Annotated[int | None, QueryParameter(name="to", ge=0, le=limits.MAX_TIME_MS)] = None,
    show: FromQuery[Literal["runs", "calls", "failures"]] = "runs",
    number: PageNumber = 1,
) -> Response[str]:
    window = None if start is None or end is None else (start, end)
    if (start is None) != (end is None) or (window and window[0] > window[1]):
        raise UserError("A part of a timeline needs both `from` and `to`, the earlier one first.")
    with visiting(request) as visit:
        timeline, zone, now = timeline_of(visit, session), asked.zone(visit), clock.now()
        when = partial(labels.moment, zone=zone, now=now)
        # Ticks and rows leave out the day that the heading gives.
        time = partial(labels.moment, zone=zone, now=labels.instant(timeline.session.started_at))
        drawing = Drawing(timeline, window, partial(when, seconds=True))
        axis = drawing.axis
        tables: dict[str, Sequence[object]] = {
            "runs": [(n, run) for n, run in enumerate(timeline.runs, 1) if axis.shows(run.at, run.until)],
            "calls": [call for _, call in drawing.calls],
            "failures": [call for _, call in drawing.calls if call.failed],
        }
        paging = Paging.at(number, len(tables[show]))
        short, places = axis.end - axis.start < 600_000, [100 * n / TICKS for n in range(TICKS + 1)]
        ticks = [(round(x, 2), time(axis.time(x), seconds=short)) for x in places]
        return page(
            request,
            visit,
            "session.html",
            timeline=timeline,
            lanes=lanes(drawing),
            curves=curves(drawing),
            folds=drawing.folds(),
            ticks=ticks,
            zoom=[[round(x, 4), at] for x, at in zip(axis.places, axis.times, strict=True)],
            window=window,
            when=when,
            time=time,
            show=show,
            tables=tables,
            paging=paging,
            kinds={each.id: each.type for each in timeline.subagents},
            most=limits.TOP_ROWS,
        )
