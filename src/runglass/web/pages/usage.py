"""Usage: what it cost, on what, and why."""

from functools import partial

from litestar import Response, get
from litestar.params import FromQuery

from runglass import clock, limits
from runglass.pricing.table import SUBSCRIBERS
from runglass.reports.series import StackBy, excerpt
from runglass.reports.usage import totals
from runglass.web import present
from runglass.web.address import Address
from runglass.web.asked import UNNAMED, Filters
from runglass.web.charts import trend
from runglass.web.pages.frame import filter_bar, name_of, usual_period
from runglass.web.render import page
from runglass.web.site import AnyRequest, visiting


@get("/usage", sync_to_thread=True)
def usage(
    request: AnyRequest,
    asked: Filters,
    by: FromQuery[StackBy] = "model",
    measure: FromQuery[trend.Measure] = "cost",
) -> Response[str]:
    with visiting(request) as visit:
        db, now, usual = visit.db, clock.now(), usual_period(visit, visit.totals)
        chosen = trend.closed(db, asked.filter(visit, visit.totals, usual), now)
        unit = trend.unit_for(db, chosen)
        found = excerpt(db, chosen, unit, by, trend.STACKS, limits.TOP_ROWS)
        before = trend.period_before(chosen, now)
        name = partial(name_of, visit, by)
        slots = trend.slots(found.steps, unit, chosen, Address(request), "/usage")
        return page(
            request,
            visit,
            "usage.html",
            **filter_bar(visit, asked, chosen, usual, visit.totals),
            by=by,
            measure=measure,
            unit=unit,
            name=name,
            tone=trend.tone,
            unnamed=UNNAMED,
            series=found,
            most=limits.TOP_ROWS,
            before=totals(db, before) if before else None,
            chart=trend.chart(
                found, slots, measure, name, trend.steps_before(db, chosen, found.steps, measure)
            ),
            why=present.why_of(visit, chosen, asked.filter(visit, visit.sessions, usual)),
            subscribers=SUBSCRIBERS,
        )
