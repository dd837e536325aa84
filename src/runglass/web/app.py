"""The pages, the API and the headers that every runglass server has."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from litestar import Litestar
from litestar.datastructures import MutableScopeHeaders, State
from litestar.static_files import create_static_files_router
from litestar.types import ControllerRouterHandler, Message, Scope

from runglass.web import problems, stream
from runglass.web.render import environment
from runglass.web.site import Site

HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
        " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


async def _add_headers(message: Message, scope: Scope) -> None:
    if message["type"] == "http.response.start":
        headers = MutableScopeHeaders.from_message(message)
        for name, value in HEADERS.items():
            headers.setdefault(name, value)


def make_app(
    site: Site, routes: Sequence[ControllerRouterHandler] = (), templates: Sequence[Path] = (), **options: Any
) -> Litestar:
    """`options` go to Litestar. Routes that need no viewer are marked `opt={"own_auth": True}`."""
    static = create_static_files_router(
        "/static", [Path(__file__).with_name("static")], opt={"own_auth": True}
    )
    return Litestar(
        [static, stream.events, *routes],
        state=State({"site": site, "templates": environment(templates), **options.pop("state", {})}),
        exception_handlers={Exception: problems.answer, **options.pop("exception_handlers", {})},
        before_send=[_add_headers],
        # Litestar's own log of an error quotes its text, which can hold content.
        logging_config=None,
        openapi_config=None,
        **options,
    )
