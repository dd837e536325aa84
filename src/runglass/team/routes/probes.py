"""For a load balancer and for Prometheus."""

import hmac

from litestar import Response, get

from runglass import clock
from runglass.reporters.metrics import CONTENT_TYPE
from runglass.store import members
from runglass.team.door import PROBE, bearer, member_visit, team_of
from runglass.team.secrets import digest
from runglass.web.site import AnyRequest


@get("/healthz", opt=PROBE)
async def health() -> dict[str, str]:
    """The process lives. The database is not asked: restarting a server would not mend that."""
    return {"status": "ok"}


@get("/readyz", opt=PROBE, sync_to_thread=True)
def readiness(request: AnyRequest) -> dict[str, str]:
    with team_of(request).pool.connection() as db:
        members.get(db, 0)
    return {"status": "ok"}


@get("/metrics", opt=PROBE, sync_to_thread=True)
def metrics(request: AnyRequest) -> Response[bytes]:
    team = team_of(request)
    wanted = team.environment.metrics_token
    if not wanted or not hmac.compare_digest(digest(bearer(request)), digest(wanted)):
        with member_visit(request, admin=True):
            pass
    with team.pool.connection() as db:
        return Response(team.metrics.render(db, clock.now()), media_type=CONTENT_TYPE)


ROUTES = [health, readiness, metrics]
