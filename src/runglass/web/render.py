"""Pages from templates. Everything put into one is escaped."""

import re
import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from litestar import MediaType, Response
from markupsafe import Markup, escape

from runglass import clock, limits
from runglass.live.words import agent_name
from runglass.reports import words
from runglass.web import labels
from runglass.web.address import Address
from runglass.web.charts import bars
from runglass.web.site import AnyRequest, Link, Visit

PLACES = (
    Link("Now", "/", "now"),
    Link("Usage", "/usage", "usage"),
    Link("Sessions", "/sessions", "sessions"),
    Link("Insights", "/insights", "insights"),
)
STATIC_FOLDER = Path(__file__).with_name("static")


@cache
def static_path() -> str:
    """Changes with any of the files, so that a browser can keep them for good."""
    contents = b"".join(file.read_bytes() for file in sorted(STATIC_FOLDER.iterdir()))
    return f"/static/{zlib.crc32(contents):08x}"


def _with_commands(text: str) -> Markup:
    """Messages are written for a terminal, with commands between backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def environment(more: Sequence[Path] = ()) -> Environment:
    templates = Environment(
        loader=FileSystemLoader([Path(__file__).with_name("templates"), *more]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        places=PLACES, static=static_path(), money=words.money, tip=bars.tip, warn_at=limits.WARN_AT
    )
    templates.filters.update(
        number="{:,}".format,
        tokens=words.tokens,
        duration=words.duration,
        percent=words.percent,
        counted=words.counted,
        sentence=labels.sentence,
        project=labels.project,
        path=labels.path,
        agent=agent_name,
        commands=_with_commands,
    )
    return templates


def page(
    request: AnyRequest, visit: Visit | None, template: str, status: int = 200, **values: Any
) -> Response[str]:
    """`visit` is None for a page that extends `plain.html`, which strangers may see."""
    templates: Environment = request.app.state.templates
    shared = {"request": request, "visit": visit, "now": clock.now(), "here": Address(request)}
    html = templates.get_template(template).render(shared | values)
    return Response(html, media_type=MediaType.HTML, status_code=status)
