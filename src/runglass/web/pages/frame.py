"""What the pages with filters share: the period, the menus, and what to say when there is nothing."""

from functools import partial
from typing import Annotated, Any, NamedTuple

from litestar.params import QueryParameter

from runglass import clock, limits
from runglass.live.words import agent_name
from runglass.reports.choices import choices
from runglass.reports.filters import Filter, local, parse_period, zone_named
from runglass.store import lookups
from runglass.web import labels
from runglass.web.asked import ALL_TIME, UNNAMED, Asked
from runglass.web.site import Members, Visit

PageNumber = Annotated[int, QueryParameter(name="page", ge=1, le=limits.MAX_OFFSET)]
USUAL_PERIOD = "30d"
PERIODS = {"today": "Today", "7d": "7 days", "30d": "30 days", "90d": "90 days", ALL_TIME: "All"}


class Menu(NamedTuple):
    name: str
    everything: str
    options: dict[str, str]


class Paging(NamedTuple):
    number: int
    total: int

    @classmethod
    def at(cls, number: int, total: int) -> "Paging":
        """A page past the end is the last one."""
        return cls(max(min(number, -(-total // limits.PAGE_ROWS)), 1), total)

    @property
    def rows(self) -> slice:
        return slice((self.number - 1) * limits.PAGE_ROWS, min(self.number * limits.PAGE_ROWS, self.total))


def usual_period(visit: Visit, allowed: Members) -> str:
    """For an address without dates. All time where the usual period would be empty."""
    since, _ = parse_period(USUAL_PERIOD, None, zone_named(visit.config.timezone), clock.now())
    return USUAL_PERIOD if (lookups.last_at(visit.db, allowed) or 0) >= (since or 0) else ALL_TIME


def name_of(visit: Visit, column: str, name: str) -> str:
    if column == "member":
        return visit.names.get(int(name), f"Member {name}") if name.isdecimal() else name
    if name in ("", UNNAMED):
        return f"Unknown {column}"
    return labels.project(name) if column == "project" else agent_name(name) if column == "agent" else name


def filter_bar(visit: Visit, asked: Asked, chosen: Filter, usual: str, allowed: Members) -> dict[str, Any]:
    known = choices(visit.db, allowed)
    members = [str(id) for id in visit.names if allowed is None or id in allowed]
    picked = asked.names | ({} if asked.member is None else {"member": str(asked.member)})
    menus = []
    for column, plural, names in (
        ("project", "projects", known.projects),
        ("branch", "branches", known.branches),
        ("model", "models", known.models),
        ("agent", "agents", known.agents),
        ("member", "members", members),
    ):
        if len(names) > 1 or column in picked:
            offered = [*names[: limits.MENU_NAMES], *filter(None, [picked.get(column)])]
            menus.append(
                Menu(column, f"All {plural}", {name: name_of(visit, column, name) for name in offered})
            )
    period = None if asked.until else asked.since or usual
    return {
        "menus": menus,
        "picked": picked,
        "periods": PERIODS,
        "period": period if period in PERIODS else None,
        "usual": usual,
        "first_day": local(chosen.since, chosen.zone).date() if chosen.since else "",
        "last_day": local(max(chosen.until - 1, 0), chosen.zone).date() if chosen.until else "",
        "last_at": known.last_at,
        "misdated": not asked.until and (known.last_at or 0) > clock.now() + limits.MISDATED_MS,
        "when": partial(labels.moment, zone=chosen.zone, now=clock.now()),
    }
