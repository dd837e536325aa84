"""The Team page's tables are the first rows of the reports."""

import random

from runglass.ledger.record import record
from runglass.pricing.table import bundled
from runglass.reports.filters import Filter
from runglass.reports.usage import usage
from runglass.team.breakdown import breakdown
from runglass.team.routes.overview import TITLES
from tests.support.team import MODEL, work


def test_each_table_is_the_top_of_its_report(db):
    dice = random.Random(1)
    for n in range(30):
        model = dice.choice([MODEL, MODEL, "claude-opus-4-5", "in-house"])
        project, branch = f"p{dice.randrange(6)}", dice.choice([None, *"abcdefg"])
        facts = work(f"s{n}", project, 1_790_000_000_000 + n * 10**8, 1 + n, model=model, branch=branch)
        record(db, 1 + n % 5, facts, bundled())
    for chosen in (Filter(), Filter(since=1_791_000_000_000, project=("p1", "p2")), Filter(branch="none")):
        found = breakdown(db, chosen, list(TITLES), 3)
        for by in TITLES:
            report = usage(db, chosen, by)
            assert (found.tables[by], found.totals) == (report.rows[:4], report.totals)


def test_branches_that_cost_the_same_are_chosen_by_their_tokens(db):
    for n, branch in enumerate("abcdefg"):
        record(db, 1, work(branch, requests=1 + n, model="in-house", branch=branch), bundled())
    assert [row.key for row in breakdown(db, Filter(), list(TITLES), 2).tables["branch"]] == ["g", "f", "e"]
