"""Pages from templates. Everything put into one is escaped."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from litestar import MediaType, Response

from runglass import clock
from runglass.version import __version__
from runglass.web.site import AnyRequest, Link, Visit

PLACES = (
    Link("Now", "/", "now"),
    Link("Usage", "/usage", "usage"),
    Link("Sessions", "/sessions", "sessions"),
    Link("Insights", "/insights", "insights"),
)


def environment(more: Sequence[Path] = ()) -> Environment:
    templates = Environment(
        loader=FileSystemLoader([Path(__file__).with_name("templates"), *more]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(version=__version__, places=PLACES)
    return templates


def page(
    request: AnyRequest, visit: Visit | None, template: str, status: int = 200, **values: Any
) -> Response[str]:
    """`visit` is None for a page that extends `plain.html`, which strangers may see."""
    templates: Environment = request.app.state.templates
    shared = {"request": request, "visit": visit, "now": clock.now()}
    html = templates.get_template(template).render(shared | values)
    return Response(html, media_type=MediaType.HTML, status_code=status)
