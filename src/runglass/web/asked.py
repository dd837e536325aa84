"""The filters in an address. Pages and the API read them alike, and as the command line does."""

from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Annotated

from litestar.di import NamedDependency
from litestar.params import QueryParameter

from runglass import clock
from runglass.reports.choices import meant
from runglass.reports.filters import Filter, parse_period, zone_named
from runglass.store import lookups
from runglass.store.selection import NAMED
from runglass.web.site import Members, Visit

# An empty value in an address is no filter, so what has no project or branch needs a name.
UNNAMED = "(unknown)"
ALL_TIME = "all"
DATES = "2027-01-31, 2027-01, today, yesterday, or 7d for the last seven days"


@dataclass
class Asked:
    since: str | None = None
    until: str | None = None
    timezone: str | None = None
    names: dict[str, str] = field(default_factory=dict)
    member: int | None = None

    def zone(self, visit: Visit) -> tzinfo | None:
        return zone_named(self.timezone or visit.config.timezone)

    def filter(
        self, visit: Visit, allowed: Members, since: str = ALL_TIME, session: int | None = None
    ) -> Filter:
        """Never wider than the `allowed` members. `since` holds where the address names no date."""
        members = allowed
        if self.member is not None:
            members = (self.member,) if allowed is None or self.member in allowed else ()
        zone, since = self.zone(visit), self.since or (ALL_TIME if self.until else since)
        first, end = parse_period(None if since == ALL_TIME else since, self.until, zone, clock.now())
        names = {
            column: ("",)
            if name == UNNAMED
            else tuple(meant(column, name, lookups.names(visit.db, column, members)))
            for column, name in self.names.items()
        }
        project, branch, agent, model = map(names.get, NAMED)
        return Filter(
            since=first,
            until=end,
            project=project,
            branch=branch,
            agent=agent,
            model=model,
            session=session,
            members=members,
            zone=zone,
        )


# How a route asks for them: `asked: Filters`.
Filters = NamedDependency[Asked]


def read_filters(
    since: Annotated[str | None, QueryParameter(description=f"The first day: {DATES}.")] = None,
    until: Annotated[str | None, QueryParameter(description="The last day, which is included.")] = None,
    timezone: Annotated[str | None, QueryParameter(description="Such as Europe/Berlin.")] = None,
    project: Annotated[
        str | None, QueryParameter(description=f"A name, a glob, or {UNNAMED}.", max_length=1000)
    ] = None,
    branch: Annotated[
        str | None, QueryParameter(description=f"A name, a glob, or {UNNAMED}.", max_length=1000)
    ] = None,
    agent: Annotated[str | None, QueryParameter(description="Such as claude_code.", max_length=1000)] = None,
    model: Annotated[
        str | None, QueryParameter(description="A name or a part of one.", max_length=1000)
    ] = None,
    member: Annotated[int | None, QueryParameter(description="A member's id, on a team's server.")] = None,
) -> Asked:
    names = zip(NAMED, (project, branch, agent, model), strict=True)
    return Asked(since or None, until or None, timezone, {key: name for key, name in names if name}, member)
