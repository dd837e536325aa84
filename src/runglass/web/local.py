"""The dashboard on a person's own machine: loopback only, and only with the home's token."""

import hashlib
import hmac
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlencode

from litestar import Litestar
from litestar.connection import ASGIConnection
from litestar.datastructures import Cookie
from litestar.exceptions import NotAuthorizedException, PermissionDeniedException
from litestar.handlers import BaseRouteHandler
from litestar.response import Redirect
from litestar.types import ControllerRouterHandler

from runglass import limits
from runglass.config import Config
from runglass.home import Home
from runglass.install import doctor
from runglass.install.check import Check
from runglass.pricing.watching import WatchedTerms
from runglass.store.database import Database
from runglass.store.sqlite import SQLite, open_sqlite
from runglass.web.app import make_app
from runglass.web.pages import health
from runglass.web.pulse import Pulse
from runglass.web.signin import token_of
from runglass.web.site import AnyRequest, Link, Site, Visit

PAUSED = "runglass is paused: nothing new is kept or shown until `runglass resume`."
# Any port: `ssh -L` may forward another one here.
LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)


class Door:
    """Lets in the user's own browser and scripts, and no page of another site."""

    def __init__(self, home: Home, port: int) -> None:
        self.home = home
        # Browsers send a host's cookies to all its ports. A demo may run beside the collector, and another
        # machine's dashboard, which has the same port there, may be forwarded here.
        self.cookie = f"runglass-{port}-{hashlib.sha256(token_of(home).encode()).hexdigest()[:8]}"

    def _fits(self, token: str) -> bool:
        return hmac.compare_digest(token.encode(errors="replace"), token_of(self.home).encode())

    async def guard(self, connection: ASGIConnection[Any, Any, Any, Any], route: BaseRouteHandler) -> None:
        host = connection.headers.get("host", "")
        if not LOOPBACK.fullmatch(host):
            raise PermissionDeniedException("The dashboard answers only at 127.0.0.1 and localhost.")
        if connection.headers.get("origin", f"http://{host}") != f"http://{host}":
            raise PermissionDeniedException("The dashboard does not answer other sites.")
        offered = (
            connection.cookies.get(self.cookie, ""),
            connection.headers.get("authorization", "").removeprefix("Bearer "),
            connection.query_params.get("token", ""),
        )
        if not route.opt.get("own_auth") and not any(self._fits(token) for token in offered if token):
            raise NotAuthorizedException("Run `runglass` in a terminal and open the address that it prints.")

    async def sign_in(self, request: AnyRequest) -> Redirect | None:
        """Moves the token from the address to a cookie, and so out of bookmarks and copied links."""
        token = request.query_params.get("token")
        if not token or not self._fits(token):
            return None
        rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
        cookie = Cookie(self.cookie, value=token, httponly=True, max_age=limits.SIGNED_IN_S)
        path = "/" + request.url.path.lstrip("/\\")
        return Redirect(f"{path}?{rest}" if rest else path, cookies=[cookie], status_code=303)


def local_app(
    home: Home,
    pulse: Pulse,
    port: int,
    extra_routes: Sequence[ControllerRouterHandler] = (),
    checks: Callable[[Home, Config, Database], list[Check]] = doctor.checks,
    notice: str | None = None,
) -> Litestar:
    """`checks` fill the Health page, and `notice` stands above every page."""
    idle: deque[SQLite] = deque()
    terms = WatchedTerms(home)

    @contextmanager
    def visit(request: AnyRequest) -> Iterator[Visit]:
        config, prices = terms.current()
        try:
            db = idle.pop()
        except IndexError:
            db = open_sqlite(home.store)
        said = PAUSED if home.paused.exists() else notice
        try:
            yield Visit(db, config, prices, links=[Link("Health", "/health", "health")], notice=said)
        finally:
            idle.append(db)

    def close() -> None:
        while idle:
            idle.pop().close()

    door = Door(home, port)
    return make_app(
        Site(visit, pulse),
        [health.health_page, health.get_health, health.get_metrics, *extra_routes],
        state={"home": home, "checks": checks},
        guards=[door.guard],
        before_request=door.sign_in,
        on_shutdown=[close],
    )
