from zoneinfo import ZoneInfo

import pytest

from runglass.errors import UserError
from runglass.pricing.table import Prices
from runglass.reports.choices import choices, meant
from runglass.reports.filters import Filter, parse_period, zone_named
from runglass.reports.series import series
from runglass.reports.usage import OTHERS, totals, usage
from runglass.reports.why import why
from tests.reports.stories import (
    DAY,
    HOUR,
    LATER,
    MINUTE,
    RATES,
    M,
    T,
    at,
    call,
    request,
    run,
    session,
    store,
)

UTC = Filter(zone=ZoneInfo("UTC"))


def costs(db, chosen, by):
    return {row.key: row.cost_usd for row in usage(db, chosen, by).rows}


@pytest.mark.parametrize(
    ("zone", "day", "first", "after"),
    [
        ("America/New_York", "2026-03-08", "2026-03-08T05:00Z", "2026-03-09T04:00Z"),  # 23 hours.
        ("America/New_York", "2026-11-01", "2026-11-01T04:00Z", "2026-11-02T05:00Z"),  # 25 hours.
        ("Asia/Kolkata", "2026-05-01", "2026-04-30T18:30Z", "2026-05-01T18:30Z"),
        ("Asia/Kathmandu", "2026-05-01", "2026-04-30T18:15Z", "2026-05-01T18:15Z"),
        ("America/Santiago", "2026-09-06", "2026-09-06T04:00Z", "2026-09-07T03:00Z"),  # It has no midnight.
        ("America/Havana", "2026-11-01", "2026-11-01T04:00Z", "2026-11-02T05:00Z"),  # It has two.
    ],
)
def test_a_day_holds_its_first_and_last_millisecond_and_no_other(db, zone, day, first, after):
    times = (at(first) - 1, at(first), at(after) - 1, at(after))
    store(db, session(*(request(time, input=M * 2**n) for n, time in enumerate(times))))
    assert list(costs(db, Filter(zone=ZoneInfo(zone)), "day").values()) == [1, 6, 8]
    since, until = parse_period(day, day, ZoneInfo(zone), LATER)
    assert costs(db, Filter(since=since, until=until, zone=ZoneInfo(zone)), "day") == {day: 6}


def test_filters_apply_to_requests_before_they_are_grouped(db):
    store(db, session(*run(T, request(T + 1, input=M), request(T + DAY, "small", input=M)), id="s"))
    assert costs(db, Filter(model="small"), "session") == {"s": 0.1}
    assert costs(db, Filter(until=T + HOUR), "session") == {"s": 1}
    assert costs(db, Filter(model=("big", "small"), agent="codex"), "session") == {}


def test_a_subagents_cost_rolls_up_to_its_run(db):
    delegate = call(T + 2, "Agent", 9000, action="delegate", child="a1", child_type="Explore")
    work = (request(T + 1, input=M), delegate, request(T + 3000, input=2 * M, subagent="a1"))
    store(db, session(*run(T, *work)), [request(T + 9000, input=4 * M, purpose="side", summed=True)])
    assert [(bool(key), cost) for key, cost in costs(db, UTC, "run").items()] == [(False, 4), (True, 3)]
    assert costs(db, UTC, "subagent") == {"side calls": 4, "Explore": 2, "main": 1}
    total = totals(db, UTC)
    assert (total.cost_usd, total.side_cost_usd, total.side_tokens, total.lower_bound) == (7, 4, 4 * M, False)


def test_an_unpriced_model_is_named_and_makes_the_cost_a_lower_bound(db):
    store(db, session(request(T, input=M), request(T + 1, "new", input=5)))
    priced, unpriced = usage(db, UTC, "model").rows
    assert (priced.known_cost, priced.lower_bound, priced.unpriced_models) == (1, False, [])
    assert (unpriced.known_cost, unpriced.lower_bound, unpriced.unpriced_models) == (None, True, ["new"])


def test_a_model_is_unpriced_only_in_the_local_days_that_hold_its_unpriced_requests(db):
    store(db, session(request(at("2026-03-02T02:00Z"), "big", input=M)), prices=Prices())
    store(db, session(request(at("2026-03-02T20:00Z"), "big", input=M)), prices=Prices(own={"big": RATES}))
    for zone in ("America/Los_Angeles", "Asia/Tokyo"):
        days = usage(db, Filter(zone=ZoneInfo(zone)), "day").rows
        assert [(day.unpriced_models, day.requests, day.cost_usd) for day in days] == [
            (["big"], 1, 0),
            ([], 1, 1),
        ]


def test_a_request_without_its_final_count_makes_a_lower_bound(db):
    store(db, session(request(T, input=M, partial=True), request(T + DAY, input=M)))
    report = usage(db, UTC, "day")
    assert [row.lower_bound for row in report.rows] == [True, False]
    assert (report.totals.lower_bound, report.totals.partial_requests) == (True, 1)


def test_the_first_line_that_a_newcomer_reads_marks_a_lower_bound_too(db):
    from runglass.cli.collector import history_line

    store(db, session(request(T, input=M), *run(T + HOUR, call(T + HOUR + 1))))
    assert totals(db, UTC).runs_without_tokens == 1
    assert "≥$" in history_line(db)


def test_a_run_that_reported_no_tokens_makes_the_total_a_lower_bound(db):
    store(db, session(*run(T, call(T + 1)), *run(T + HOUR, end="interrupt"), agent="cursor"))
    total = totals(db, UTC)
    assert (total.runs_without_tokens, total.lower_bound) == (1, True)
    assert not totals(db, Filter(agent="codex")).lower_bound


def test_blocks_start_on_the_hour_last_five_hours_and_show_their_pace(db):
    minutes = (20, 50, 299, 300, 330, 1000)
    store(db, session(*(request(T + minute * MINUTE, input=M) for minute in minutes)))
    first, second, third = usage(db, Filter(zone=ZoneInfo("Asia/Kolkata")), "block", now=T + 8 * HOUR).rows
    assert (first.key, first.ends_at, first.cost_usd) == ("2026-03-02 15:30", "2026-03-02T15:00:00.000Z", 3)
    assert (first.active, first.projected_usd) == (False, None)
    assert (second.active, second.usd_per_hour, second.projected_usd) == (True, 4, 10)
    assert second.tokens_per_minute == pytest.approx(2 * M / 30)
    assert (third.started_at, third.usd_per_hour) == ("2026-03-03T02:00:00.000Z", None)


def test_a_stray_date_costs_no_empty_days(db):
    store(db, session(request(1, input=M), request(at("2999-12-31T12:00Z"), input=M)))
    assert list(costs(db, UTC, "day")) == ["1970-01-01", "2999-12-31"]
    for zone in (ZoneInfo("Pacific/Pago_Pago"), ZoneInfo("Pacific/Auckland"), None):
        for by in ("day", "week", "month", "block"):
            assert list(costs(db, Filter(zone=zone), by).values()) == [1, 1]
    with pytest.raises(UserError, match="Choose a shorter one"):
        series(db, UTC, "day", "model")


def test_an_empty_store_has_empty_reports(db):
    assert usage(db, UTC, "day").rows == series(db, UTC, "day", "model").steps == []
    assert (why(db, UTC, T).cache_hit_rate, choices(db).last_at) == (None, None)


@pytest.mark.parametrize("name", ["x' OR '1'='1", "?", "%", "nul\0", "half \ud83d"])
def test_a_name_in_a_filter_is_only_a_name(db, name):
    store(db, session(request(T, input=M)))
    assert totals(db, Filter(project=name)).requests == totals(db, Filter(members=())).requests == 0


def turn(time, read, written, **fields):
    return request(time, cache_read=read, cache_write_5m=written, **fields)


def test_a_cache_miss_after_a_pause_costs_the_difference_to_reading(db):
    earlier = run(T, turn(T + 1, 0, M))
    interrupted = run(T + 2 * MINUTE, end="interrupt")
    store(db, session(*earlier, *interrupted, *run(T + HOUR, turn(T + HOUR + 1, 0, M + 5000))))
    found = why(db, UTC, LATER)
    assert (found.cache_misses, found.cache_miss_usd, found.cache_hit_rate) == (1, 1.15, 0)
    assert [each.cost_usd for each in found.dearest_runs] == [1.25625, 1.25]


@pytest.mark.parametrize(
    "second",
    [
        turn(T + MINUTE, 0, M),  # No pause.
        turn(T + HOUR, M, 500),  # The cache held.
        turn(T + HOUR, 0, M // 2),  # Compacted.
        turn(T + HOUR, 0, M, model="small"),
        turn(T + HOUR, 0, M, subagent="a1"),
        turn(T + HOUR, 0, M, summed=True),
    ],
)
def test_other_cache_writes_are_no_misses(db, second):
    store(db, session(*run(T, turn(T + 1, 0, M), second)))
    assert why(db, UTC, LATER).cache_miss_usd == 0


def test_context_growth_is_the_reading_of_what_was_added_since_the_start(db):
    compaction = request(T + 9, input=M, purpose="compaction")
    store(
        db,
        session(
            *run(
                T,
                turn(T + 1, 0, M),
                turn(T + 2, M, M),
                turn(T + 3, 2 * M, M),
                turn(T + 4, 3 * M, 0),
                compaction,
            )
        ),
    )
    found = why(db, UTC, LATER)
    assert (found.context_growth_usd, found.compaction_usd, found.cache_hit_rate) == (0.3, 1, 0.6)


@pytest.mark.parametrize(
    ("since", "until", "first", "after"),
    [
        ("today", "Today ", "2026-03-03", "2026-03-04"),
        ("7d", "yesterday", "2026-02-25", "2026-03-03"),
        ("2026-02", "2026-02", "2026-02-01", "2026-03-01"),
        ("20260105", "2026-W02", "2026-01-05", "2026-01-12"),
    ],
)
def test_both_dates_of_a_period_are_included(since, until, first, after):
    period = parse_period(since, until, ZoneInfo("Asia/Tokyo"), at("2026-03-02T16:00Z"))
    assert period == (at(f"{first}T00:00+09:00"), at(f"{after}T00:00+09:00"))


def test_the_widest_period_holds_everything(db):
    store(db, session(request(T, input=M)))
    since, until = parse_period("0001-01-01", "9999-12-31", None, T)
    assert totals(db, Filter(since=since, until=until)).cost_usd == 1


@pytest.mark.parametrize("text", ["2026-02-30", "03/04/2026", "0d", "2026-13", "9999-12", "soon", "１d"])
def test_what_is_no_date_is_refused_with_examples(text):
    with pytest.raises(UserError, match=r"is not a date\. Write 2027-01-31"):
        parse_period(text, None, None, T)


def test_a_period_that_ends_before_it_starts_is_refused():
    with pytest.raises(UserError, match="Swap"):
        parse_period("2026-03-02", "2026-03-01", None, T)


def test_a_zone_is_found_in_any_letter_case():
    assert zone_named(" europe/BERLIN ") == ZoneInfo("Europe/Berlin")


@pytest.mark.parametrize(
    "name", ["Mars/Olympus", "../../etc/passwd", "/etc/localtime", "America", "x" * 999, "tzdata"]
)
def test_what_is_no_zone_is_refused(name):
    with pytest.raises(UserError, match="is not a time zone"):
        zone_named(name)


def test_a_typed_name_means_the_closest_known_ones():
    projects = ["github.com/acme/shop", "github.com/acme/shop-api", "github.com/me/workshop", "Notes"]
    assert meant("project", "shop", projects) == meant("project", "acme/Shop.git", projects) == projects[:1]
    assert meant("project", "github.com/acme/*", projects) == projects[:2]
    assert meant("project", "notes", projects) == ["Notes"]
    models = ["gpt-5", "gpt-5-mini", "claude-opus-4-6[1m]"]
    assert meant("model", "GPT-5", models) == ["gpt-5"]
    assert meant("model", "gpt", models) == models[:2]
    assert meant("model", "4-6[1m]", models) == models[2:]
    assert meant("agent", "claude", ["claude_code", "codex"]) == ["claude_code"]
    assert meant("branch", "mai", ["main"]) == meant("model", "", models) == []


def test_the_choices_are_those_of_the_members_whom_one_may_see(db):
    store(db, session(request(T, branch="x"), project="mine"), member=1)
    store(db, session(*run(T + DAY), project="theirs", agent="cursor"), member=2)
    assert (choices(db).projects, choices(db).agents) == (["mine", "theirs"], ["claude_code", "cursor"])
    mine = choices(db, (1,))
    assert (mine.projects, mine.branches, mine.models, mine.last_at) == (["mine"], ["x"], ["big"], T)


@pytest.mark.parametrize("by", ["session", "run"])
@pytest.mark.parametrize("chosen", [Filter(), Filter(since=T + 2 * DAY, model=("big", "unheard-of"))])
def test_the_dearest_rows_and_the_others_are_those_of_the_whole_report(db, by, chosen):
    for n in range(9):
        time = T + n * DAY
        work = request(time + 1, input=(1 + n * 5 % 9) * M), request(time + 2, "unheard-of", input=n)
        store(db, session(*run(time, *work), *run(time + HOUR, request(time + HOUR, "small", input=M))))
    whole, short = usage(db, chosen, by), usage(db, chosen, by, most=3)
    *shown, others = short.rows
    assert shown == whole.rows[:3]
    assert (others.key, short.totals) == (OTHERS, whole.totals)
    for name in ("input", "requests", "unpriced_requests", "cost_usd"):
        assert getattr(others, name) == pytest.approx(sum(getattr(row, name) for row in whole.rows[3:]))
    assert [row.key for row in usage(db, chosen, by, most=len(whole.rows) - 1).rows] == [
        row.key for row in whole.rows
    ]
