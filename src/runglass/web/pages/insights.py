"""Insights: tools, files, outcomes, waits and the forecast's record."""

from litestar import Response, get

from runglass import clock, limits
from runglass.reports import insights, words
from runglass.web import present
from runglass.web.address import Address
from runglass.web.asked import Filters
from runglass.web.charts import bars, trend
from runglass.web.pages.frame import filter_bar, usual_period
from runglass.web.render import page
from runglass.web.site import AnyRequest, visiting


def _waits_chart(waiting: insights.Waiting, slots: list[bars.Slot]) -> bars.Chart:
    longest = max(waiting.waiting_s_by_step, default=0)
    size, unit = (3600, "h") if longest > 3 * 3600 else (60, "m") if longest > 180 else (1, "s")
    layer = bars.Layer("Waiting", "tone-2", [seconds / size for seconds in waiting.waiting_s_by_step])
    return bars.stacked(
        slots, [layer], lambda value: words.duration(value * size), lambda tick: f"{tick:g}{unit}"
    )


@get("/insights", sync_to_thread=True)
def show_insights(request: AnyRequest, asked: Filters) -> Response[str]:
    with visiting(request) as visit:
        db, now, usual = visit.db, clock.now(), usual_period(visit, visit.sessions)
        chosen = trend.closed(db, asked.filter(visit, visit.sessions, usual), now)
        unit = trend.unit_for(db, chosen)
        waiting = insights.waiting(db, chosen, unit)
        return page(
            request,
            visit,
            "insights.html",
            **filter_bar(visit, asked, chosen, usual, visit.sessions),
            tools=insights.tools(db, chosen, by_class=True),
            outcomes=insights.outcomes(db, chosen, now),
            waiting=waiting,
            chart=_waits_chart(
                waiting, trend.slots(waiting.steps, unit, chosen, Address(request), "/sessions")
            ),
            most=limits.TOP_ROWS,
        )


@get("/insights/files", sync_to_thread=True)
def busiest_files(request: AnyRequest, asked: Filters) -> Response[str]:
    """Fetched after its page, since ranking every file takes longer than all the rest."""
    with visiting(request) as visit:
        usual = usual_period(visit, visit.sessions)
        chosen = asked.filter(visit, visit.sessions, usual)
        read, changed = insights.files_by(visit.db, chosen, ["reads", "edits"], limits.TOP_ROWS)
        read, changed = [row for row in read if row.reads], [row for row in changed if row.edits]
        return page(request, visit, "files.html", usual=usual, read=read, changed=changed)


@get("/insights/forecast", sync_to_thread=True)
def forecast_record(request: AnyRequest, asked: Filters) -> Response[str]:
    """Fetched after its page, since it now and then has to replay the history."""
    with visiting(request) as visit:
        return page(request, visit, "record.html", record=present.forecast_record(visit, asked))
