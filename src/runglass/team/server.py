"""`runglass serve`: the dashboard for a team, and the place that members' machines send to."""

import asyncio
import errno
import gc
import logging
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import uvicorn
from litestar import Litestar, Response, Router
from litestar.di import Provide
from litestar.exceptions import HTTPException
from litestar.types import Message, Scope

from runglass import clock, limits
from runglass.errors import UserError
from runglass.home import Home
from runglass.listening import listen_on
from runglass.reports import words
from runglass.store import settings
from runglass.store.pool import Unavailable, open_pool
from runglass.team import alerts, door
from runglass.team.addresses import is_loopback
from runglass.team.environment import SERVED_AT, Environment, log
from runglass.team.oidc import SingleSignOn
from runglass.team.routes import account, machines, members, overview, probes, signin
from runglass.team.secrets import TooOften
from runglass.team.terms import TermsFile
from runglass.team.upkeep import Upkeep
from runglass.web import problems
from runglass.web.app import make_app
from runglass.web.pulse import Pulse
from runglass.web.site import AnyRequest, Site


def _later(request: AnyRequest, error: Exception) -> Response[Any]:
    status, wait_s = (429, error.wait_s) if isinstance(error, TooOften) else (503, limits.DATABASE_WAIT_S)
    later = HTTPException(str(error), status_code=status, headers={"retry-after": str(wait_s)})
    return problems.answer(request, later)


def _ago(at: int, now: int) -> str:
    for unit, length in (("day", clock.DAY_MS), ("hour", 3_600_000), ("minute", 60_000)):
        if now - at >= length:
            return f"{words.counted((now - at) // length, unit)} ago"
    return "just now"


def team_app(home: Home, environment: Environment, upkeep: bool = True) -> Litestar:
    terms, provider = TermsFile(home), environment.provider
    team = door.Team(
        environment, open_pool(environment.database_url), terms, provider and SingleSignOn(provider)
    )
    pulse = Pulse()

    async def beat() -> None:
        # Another process may have taken the news, so pages ask again by the clock.
        while True:
            await asyncio.sleep(limits.TEAM_PULSE_S)
            pulse.beat()

    @asynccontextmanager
    async def running(app: Litestar) -> AsyncIterator[None]:
        keeper, beating = Upkeep(team.pool, terms), asyncio.create_task(beat())
        if upkeep:
            keeper.start()
        try:
            yield
        finally:
            beating.cancel()
            keeper.stop()
            team.pool.close()

    async def count(message: Message, scope: Scope) -> None:
        if message["type"] == "http.response.start":
            team.metrics.response(message["status"])

    routes = Router(
        "/",
        route_handlers=[
            r for each in (signin, account, members, overview, machines, probes) for r in each.ROUTES
        ],
        dependencies={"form": Provide(door.read_form)},
        request_max_body_size=limits.MAX_FORM_BYTES,
        include_in_schema=False,
    )
    app = make_app(
        Site(door.visit, pulse, "/sign-in"),
        [routes],
        [Path(__file__).with_name("templates")],
        state={"team": team, "queue": machines.Queue()},
        guards=[door.guard],
        exception_handlers={TooOften: _later, Unavailable: _later},
        lifespan=[running],
    )
    app.before_send.append(count)
    app.state.templates.filters.update(iso=clock.iso, ago=_ago)
    return app


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.config.app.state.site.pulse.close()  # type: ignore[union-attr]
        await super().shutdown(sockets)


def serve(home: Home, environment: Environment, host: str, port: int, ready: Callable[[str], object]) -> None:
    """`ready` is told the server's address once it listens."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    try:
        listener = listen_on(host, port)
    except OSError as error:
        taken = error.errno in (errno.EADDRINUSE, errno.EACCES)
        cure = "Choose another with --port." if taken else "--host takes an address of this machine."
        cause = str(error.strerror).partition(" (while")[0]
        raise UserError(f"Cannot listen on {host} port {port}: {cause}. {cure}") from error
    app = team_app(home, environment)
    # Whatever else it listens on, plain HTTP is answered only under a loopback name.
    name = host if is_loopback(host) else "127.0.0.1"
    url = environment.url or f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"
    with app.state.team.pool.connection() as db:
        settings.put(db, SERVED_AT, url)
    # Or each full collection would walk all that was imported, and hold a page up while it does.
    gc.freeze()
    ready(url)
    for doubt in alerts.doubts(app.state.team.terms.current().config, home.config_file.parent):
        log.warning("%s", doubt)
    # An access log would hold invitations' links.
    options = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=limits.UPLOAD_TIMEOUT_S,
    )
    with suppress(KeyboardInterrupt):  # uvicorn raises it again once it has shut down.
        _Server(options).run([listener])
