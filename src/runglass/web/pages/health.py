"""Health: what `doctor` knows, the reporters' lag and what is kept. Only on a person's own machine."""

from functools import partial
from typing import Literal

from litestar import Response, get
from litestar.params import FromQuery
from msgspec import Struct

from runglass import clock
from runglass.install.check import Check
from runglass.reporters import metrics
from runglass.reporters.status import Status, statuses
from runglass.reports.filters import zone_named
from runglass.store import lookups
from runglass.web import labels
from runglass.web.api import Format, answer
from runglass.web.kept import Kept, kept
from runglass.web.render import page
from runglass.web.site import AnyRequest, Visit, visiting


class Health(Struct):
    ok: bool
    checks: list[Check]
    reporters: list[Status]
    kept: list[Kept]


def _health(request: AnyRequest, visit: Visit) -> Health:
    checks: list[Check] = request.app.state.checks(request.app.state.home, visit.config, visit.db)
    return Health(
        all(check.ok for check in checks), checks, statuses(visit.db, visit.config), kept(visit.config)
    )


@get("/health", sync_to_thread=True, include_in_schema=False)
def health_page(request: AnyRequest) -> Response[str]:
    with visiting(request) as visit:
        return page(
            request,
            visit,
            "health.html",
            health=_health(request, visit),
            home=request.app.state.home,
            extent=lookups.extent(visit.db, None),
            when=partial(labels.moment, zone=zone_named(visit.config.timezone), now=clock.now()),
        )


@get("/api/v1/health", sync_to_thread=True)
def get_health(
    request: AnyRequest,
    table: FromQuery[Literal["checks", "reporters", "kept"]] = "checks",
    form: Format = "json",
) -> Response[Health]:
    """What `runglass doctor` knows, the reporters' lag, and what is kept. `table` chooses the CSV."""
    with visiting(request) as visit:
        health = _health(request, visit)
    kinds: dict[str, type[Struct]] = {"checks": Check, "reporters": Status, "kept": Kept}
    return answer(form, health, table, getattr(health, table), kinds[table])


@get("/metrics", sync_to_thread=True, include_in_schema=False)
def get_metrics(request: AnyRequest) -> Response[bytes]:
    with visiting(request) as visit:
        return Response(
            metrics.render(visit.db, visit.config), headers={"content-type": metrics.CONTENT_TYPE}
        )
