"""The options that all reports share."""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any

import click
from msgspec import Struct

from runglass import clock
from runglass.agents import AGENTS
from runglass.capture.policy import Policy
from runglass.config import Config, policy_of
from runglass.home import Home
from runglass.reports.choices import meant
from runglass.reports.filters import Filter, parse_period, zone_named
from runglass.reports.sessions import session_named
from runglass.reports.words import plain
from runglass.store import lookups
from runglass.store.database import Database


class Asked(Struct):
    """The options as they were typed."""

    since: str | None = None
    until: str | None = None
    timezone: str | None = None
    project: tuple[str, ...] = ()
    branch: tuple[str, ...] = ()
    agent: tuple[str, ...] = ()
    model: tuple[str, ...] = ()
    session: str | None = None
    as_json: bool = False
    as_csv: bool = False

    @property
    def narrowed(self) -> bool:
        return any((self.since, self.until, self.project, self.branch, self.agent, self.model, self.session))

    def filter(self, db: Database, config: Config, home: Home | None = None) -> Filter:
        """With `home`, names are also looked for as `privacy = "minimal"` hashes them."""
        zone = zone_named(self.timezone or config.timezone)
        since, until = parse_period(self.since, self.until, zone, clock.now())
        names: dict[str, Any] = {
            column: _names(db, column, typed, config, home)
            for column in ("project", "branch", "agent", "model")
            if (typed := getattr(self, column))
        }
        session = None if self.session is None else session_named(db, self.session)
        return Filter(since=since, until=until, zone=zone, session=session, **names)


def _names(
    db: Database, column: str, typed: tuple[str, ...], config: Config, home: Home | None
) -> tuple[str, ...]:
    known = lookups.names(db, column, None)
    names: list[str] = []
    for text in typed:
        found, _ = names_meant(column, text, known, policy_of(home, config) if home else None)
        if text and not found:
            some = f" Known: {', '.join(known[:5])}{', …' * (len(known) > 5)}" if known else ""
            click.echo(plain(f"No {column} matches {text[:60]!r}.{some}"), err=True)
        names += found or [text]
    return tuple(dict.fromkeys(names))


def names_meant(
    column: str, text: str, known: list[str], policy: Policy | None
) -> tuple[list[str], list[str]]:
    """The known names that a text means, and the plain spellings that were tried."""
    spellings = [text]
    if column == "project" and (folder := _project_in(text)):
        spellings.append(folder)
    found = next(filter(None, (meant(column, each, known) for each in spellings)), [])
    if policy and column in ("project", "branch"):
        found += sorted({policy.hashed(each) for each in (*spellings, *found)}.intersection(known))
    return found, spellings


def _project_in(text: str) -> str | None:
    """The project that a folder belongs to, where the text is a path."""
    folder = os.path.expanduser(text)
    if not (os.path.isabs(folder) or folder.startswith(".")):
        return None
    from runglass.collector.repositories import project_of

    return project_of(os.path.abspath(folder))


DATES = "2027-01-31, 2027-01, today, yesterday or 7d"
_OPTIONS = (
    click.option("--since", metavar="DATE", help=f"The first day: {DATES}."),
    click.option("--until", metavar="DATE", help="The last day, which is included."),
    click.option(
        "--timezone", metavar="ZONE", help="Such as Asia/Kolkata. Default: the config's, else local."
    ),
    click.option(
        "--project", metavar="NAME", multiple=True, help="Its name, last part or folder, or a glob."
    ),
    click.option("--branch", metavar="NAME", multiple=True, help="Its name, or a glob."),
    click.option("--agent", metavar="NAME", multiple=True, help=f"{', '.join(AGENTS)}, or a beginning."),
    click.option("--model", metavar="NAME", multiple=True, help="Its name, or a part such as opus."),
    click.option("--session", metavar="ID", help="A session's id, or its beginning."),
    click.option("--json", "as_json", is_flag=True, help="Print JSON."),
    click.option("--csv", "as_csv", is_flag=True, help="Print CSV."),
)


def report_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the shared options to a command, which gets them as its parameter `asked`."""

    @wraps(command)
    def gathered(*arguments: Any, **options: Any) -> None:
        asked = Asked(**{name: options.pop(name) for name in Asked.__struct_fields__})
        if asked.as_json and asked.as_csv:
            raise click.UsageError("Choose one of --json and --csv.")
        # A mistyped date is refused before a long first import, not after it.
        parse_period(asked.since, asked.until, zone_named(asked.timezone), clock.now())
        command(*arguments, asked=asked, **options)

    decorated: Callable[..., None] = gathered
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
