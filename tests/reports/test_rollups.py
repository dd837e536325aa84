"""The rollups give what adding up every request by hand gives."""

import random
from collections import Counter, defaultdict
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runglass import clock, limits
from runglass.facts.model import BUCKETS
from runglass.pricing.money import dollars
from runglass.reports.filters import Filter, parse_period
from runglass.reports.insights import files, tools
from runglass.reports.runs import runs
from runglass.reports.series import excerpt, series
from runglass.reports.usage import totals, usage
from runglass.store.rollups import cover
from tests.reports.stories import DAY, HOUR, LATER, MINUTE, PRICES, T, call, request, run, session, store

ZONES = [
    "UTC",
    "America/Los_Angeles",
    "Asia/Kathmandu",
    "Australia/Lord_Howe",
    "America/Santiago",
    "Pacific/Kiritimati",
]
slots = st.integers(0, 200 * 96).map(lambda n: n * limits.SLOT_MS)


@given(slots, slots, slots)
def test_the_pieces_of_a_period_count_each_of_its_moments_once_and_no_other(a, b, moment):
    since, until = sorted((a, b))
    pieces = list(cover(since, until, (32, 1)))
    assert sum(sign for sign, _, start, end in pieces if start <= moment < end) == (since <= moment < until)
    assert all(start % (span * DAY) == end % (span * DAY) == 0 for _, span, start, end in pieces if span)
    assert sum(end - start for _, span, start, end in pieces if not span) <= DAY


@pytest.fixture
def history(db):
    """Ten weeks around the changes of clocks in March and April, at all hours."""
    dice, requests, calls = random.Random(3), [], []
    for _ in range(70):
        start = T + dice.randrange(70 * DAY)
        member, project, branch = (
            dice.choice((1, 2)),
            dice.choice(("a", "b", None)),
            dice.choice(("main", "x")),
        )
        facts = []
        for begin in range(start, start + 18 * HOUR, 6 * HOUR):
            times = sorted(begin + 1 + dice.randrange(50 * MINUTE) for _ in range(4))
            counts = lambda: {bucket: dice.randrange(9000) for bucket in BUCKETS}  # noqa: E731
            made = [
                request(t, dice.choice(("big", "small", "new")), branch=branch, **counts()) for t in times
            ]
            used = [
                call(t + 1, dice.choice(("Read", "Edit")), path=dice.choice("pqr"), added=2) for t in times
            ]
            facts += run(begin, *made, *used)
            requests += [(member, project or "", each) for each in made]
            calls += [(member, project or "", branch, each) for each in used]
        store(db, session(*facts, project=project), member=member)
    return requests, calls


def filters(zone):
    dice = random.Random(zone.key)
    yield Filter(zone=zone)
    for narrowed in ({}, {"project": "a"}, {"project": ""}, {"branch": "x", "members": (2,)}):
        first = clock.to_datetime(T).date() + timedelta(dice.randrange(30))
        since, until = parse_period(str(first), str(first + timedelta(dice.randrange(15, 50))), zone, LATER)
        yield Filter(since=since, until=until, zone=zone, **narrowed)


def chooses(chosen, member, project, branch, time):
    in_period = (chosen.since or 0) <= time < (chosen.until or LATER)
    named = chosen.project in (None, project) and chosen.branch in (None, branch)
    return in_period and named and (chosen.members is None or member in chosen.members)


def by_hand(requests, chosen, by):
    rows = defaultdict(Counter)
    for member, project, each in requests:
        if chooses(chosen, member, project, each.branch, each.at):
            moment = clock.to_datetime(each.at).astimezone(chosen.zone)
            day = moment.date()
            key = {
                "hour": f"{moment:%Y-%m-%d %H}:00",
                "day": str(day),
                "month": str(day)[:7],
                "week": str(day - timedelta(day.weekday())),
                "member": str(member),
                "project": project,
                "branch": each.branch,
                "model": each.model,
            }[by]
            cost = PRICES.cost(each)
            rows[key].update(
                {bucket: getattr(each, bucket) for bucket in BUCKETS}, cost=cost or 0, new=cost is None
            )
    return {
        key: (*(row[bucket] for bucket in BUCKETS), dollars(row["cost"]), ["new"] * bool(row["new"]))
        for key, row in rows.items()
    }


def numbers(row):
    return (*(getattr(row, bucket) for bucket in BUCKETS), row.cost_usd, row.unpriced_models)


def test_usage_in_every_zone_is_the_sum_of_the_chosen_requests(db, history):
    for chosen in (chosen for zone in ZONES for chosen in filters(ZoneInfo(zone))):
        whole = totals(db, chosen)
        for by in ("day", "week", "month", "project", "branch", "model", "member"):
            report = usage(db, chosen, by)
            assert {row.key: numbers(row) for row in report.rows} == by_hand(history[0], chosen, by), (
                by,
                chosen,
            )
            assert report.totals == whole


@pytest.mark.parametrize("by", ["block", "session", "run", "agent", "subagent"])
def test_rows_add_up_to_the_totals(db, history, by):
    for chosen in filters(ZoneInfo("Asia/Kathmandu")):
        report = usage(db, chosen, by)
        assert report.totals == totals(db, chosen)
        assert sum(row.tokens for row in report.rows) == report.totals.tokens > 0
        assert sum(row.cost_usd for row in report.rows) == pytest.approx(report.totals.cost_usd)


@pytest.mark.parametrize("unit", ["hour", "day"])
def test_a_series_has_every_step_and_stacks_to_the_same_sums(db, history, unit):
    for chosen in (chosen for zone in ZONES[1:4] for chosen in list(filters(ZoneInfo(zone)))[:2]):
        drawn = series(db, chosen, unit, "model", top=1)
        assert [stack.key for stack in drawn.stacks] == ["big", None]
        assert all(a.until == b.since for a, b in zip(drawn.steps, drawn.steps[1:], strict=False))
        stacked = Counter()
        for n, step in enumerate(drawn.steps):
            stacked[step.key] += sum(stack.tokens[n] for stack in drawn.stacks)
        assert +stacked == {key: sum(row[:5]) for key, row in by_hand(history[0], chosen, unit).items()}


@pytest.mark.parametrize("by", ["model", "project", "member"])
def test_an_excerpt_is_the_whole_series_with_fewer_rows(db, history, by):
    for chosen in [*filters(ZoneInfo("Asia/Kathmandu")), Filter(model="new"), Filter(project="nothing")]:
        whole, short = series(db, chosen, "week", by, top=1), excerpt(db, chosen, "week", by, top=1, most=2)
        assert (short.steps, short.stacks, short.totals) == (whole.steps, whole.stacks, whole.totals)
        assert (short.rows, short.more) == (whole.rows[:2], len(whole.rows[2:]))


def test_the_dearest_runs_are_found_beyond_the_sample_that_sets_their_floor(db, history, monkeypatch):
    monkeypatch.setattr(limits, "COST_SAMPLE_RUNS", 30)
    for chosen in filters(ZoneInfo("UTC")):
        assert runs(db, chosen, LATER, 5, "dearest") == runs(db, chosen, LATER, None, "dearest")[:5]


def test_tools_and_files_are_the_counts_of_the_chosen_calls(db, history):
    for chosen in (chosen for zone in ZONES[:3] for chosen in filters(ZoneInfo(zone))):
        kept = [(p, each) for m, p, b, each in history[1] if chooses(chosen, m, p, b, each.at)]
        assert {row.name: row.calls for row in tools(db, chosen)} == Counter(each.name for _, each in kept)
        edits = Counter((project, each.files[0].path) for project, each in kept if each.name == "Edit")
        assert {(row.project or "", row.path): row.edits for row in files(db, chosen) if row.edits} == edits
