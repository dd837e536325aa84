"""The pages, the API and the headers that every runglass server has."""

from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from litestar import Litestar, Router
from litestar.datastructures import CacheControlHeader, MutableScopeHeaders, State
from litestar.di import Provide
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.static_files import create_static_files_router
from litestar.types import ControllerRouterHandler, Message, Scope

from runglass.version import __version__
from runglass.web import api, problems, stream
from runglass.web.asked import read_filters
from runglass.web.pages import insights, now, sessions, usage
from runglass.web.render import STATIC_FOLDER, environment, static_path
from runglass.web.site import Site

PAGES = (
    *(now.now, now.attention, stream.events, usage.usage, sessions.session_list, sessions.one_session),
    *(insights.show_insights, insights.busiest_files, insights.forecast_record),
)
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
        static_path(),
        [STATIC_FOLDER],
        opt={"own_auth": True},
        cache_control=CacheControlHeader(max_age=365 * 86_400, immutable=True),
    )
    pages = Router("/", route_handlers=PAGES, include_in_schema=False)
    described = OpenAPIConfig(
        title="runglass",
        version=__version__,
        path="/api/v1",
        use_handler_docstrings=True,
        render_plugins=[JsonRenderPlugin()],
    )
    shared = {"site": site, "templates": environment(templates), "forecasts": deque()}
    return Litestar(
        [static, pages, Router("/api/v1", route_handlers=api.ROUTES), *routes],
        dependencies={"asked": Provide(read_filters, sync_to_thread=False)},
        state=State(shared | options.pop("state", {})),
        exception_handlers={Exception: problems.answer, **options.pop("exception_handlers", {})},
        before_send=[_add_headers],
        # Litestar's own log of an error quotes its text, which can hold content.
        logging_config=None,
        openapi_config=described,
        **options,
    )
