"""The Team page: budgets, who spent what on what, alerts, and who has stopped reporting."""

from collections import Counter

from litestar import Response, get

from runglass import clock, limits
from runglass.live.budgets import period_budgets
from runglass.reports.runs import presented
from runglass.reports.usage import By
from runglass.store import upkeep
from runglass.store.runs import open_runs
from runglass.team.breakdown import breakdown
from runglass.team.door import member_visit
from runglass.team.roster import roster
from runglass.web.asked import UNNAMED, Filters
from runglass.web.pages.frame import USUAL_PERIOD, filter_bar, name_of
from runglass.web.render import page
from runglass.web.site import AnyRequest

TITLES: dict[By, str] = {
    "member": "Member",
    "project": "Repository",
    "branch": "Branch",
    "model": "Model",
    "agent": "Agent",
}


@get("/team", sync_to_thread=True)
def overview(request: AnyRequest, asked: Filters) -> Response[str]:
    with member_visit(request) as (member, visit):
        db, now, admin = visit.db, clock.now(), member.role == "admin"
        chosen = asked.filter(visit, visit.totals, USUAL_PERIOD)
        found = breakdown(db, chosen, [by for by in TITLES if admin or by != "member"], limits.TEAM_ROWS)
        going = presented(db, open_runs(db, None, now - limits.WATCHED_MS), now)
        listed = roster(db, now)
        return page(
            request,
            visit,
            "team.html",
            **filter_bar(visit, asked, chosen, USUAL_PERIOD, visit.totals),
            admin=admin,
            titles=TITLES,
            total=found.totals,
            tables=found.tables,
            name_of=name_of,
            unnamed=UNNAMED,
            most=limits.TEAM_ROWS,
            states=Counter(each.run.state for each in going),
            budgets=period_budgets(db, visit.config, now),
            alerts=upkeep.latest_alerts(db, None if admin else member.id, limits.TEAM_ROWS),
            standings=Counter(entry.standing for entry in listed),
            quiet=sorted(
                (entry for entry in listed if admin and entry.standing in ("stopped", "never sent")),
                key=lambda entry: -(entry.sent_at or 0),
            ),
        )


ROUTES = [overview]
