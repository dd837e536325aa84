from datetime import UTC, datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runglass import clock
from runglass.demo.script import READ, TEST
from runglass.pricing.table import bundled
from runglass.reports.filters import Filter, parse_period
from runglass.reports.timeline import timeline
from runglass.web import labels
from runglass.web.charts import bars, trend
from runglass.web.charts.axis import Axis, without
from runglass.web.charts.drawing import COLUMNS, Drawing
from runglass.web.charts.lanes import lanes as lanes_of

spans = st.lists(st.tuples(st.integers(0, 60), st.integers(0, 20)).map(lambda s: (s[0], s[0] + s[1])))


def covered(some):
    return {at for start, end in some for at in range(start, end)}


@given(spans, spans)
def test_cutting_holes_from_spans_leaves_exactly_the_rest(whole, holes):
    assert covered(without(whole, holes)) == covered(whole) - covered(holes)


@given(spans, st.lists(st.integers(0, 8_000_000), min_size=2))
def test_an_axis_keeps_the_order_of_times_and_can_be_read_back(busy, times):
    axis = Axis(0, 8_000_000, [(a * 100_000, b * 100_000) for a, b in busy])
    assert all(0 <= axis.x(a) <= axis.x(b) <= 100 for a, b in pairwise(sorted(times)))
    assert [axis.time(axis.x(at)) for at in times] == times


def test_a_night_between_two_runs_takes_little_of_the_axis():
    axis = Axis(0, 40_000_000, [(0, 600_000), (39_400_000, 40_000_000)])
    assert axis.x(39_400_000) - axis.x(600_000) < 3


@given(st.lists(st.lists(st.integers(0, 10**12), min_size=3, max_size=3), max_size=4))
def test_a_bars_height_is_its_total_on_the_scale_shown(values):
    layers = [bars.Layer("", "", [value / 1000 for value in each]) for each in values]
    chart = bars.stacked([bars.Slot("", "")] * 3, layers, str, str)
    top = float(chart.ticks[-1][1])
    for index, bar in enumerate(chart.bars):
        assert 100 - bar.top == pytest.approx(100 * sum(v[index] for v in values) / 1000 / top, abs=0.01)
        assert bar.top >= -0.01


@pytest.mark.parametrize(
    ("usd", "text"),
    [(0, "$0"), (0.002, "$0.002"), (0.5, "$0.50"), (1.5, "$1.50"), (20, "$20"), (1500, "$1.5k")],
)
def test_ticks_are_round(usd, text):
    assert labels.dollar_tick(usd) == text


def test_this_morning_is_compared_with_yesterday_morning_when_the_clocks_have_changed():
    zone = ZoneInfo("Europe/Berlin")
    now = clock.to_ms(datetime(2026, 3, 29, 9, 0, tzinfo=zone))
    since, until = parse_period("today", "today", zone, now)
    before = trend.period_before(Filter(since=since, until=until, zone=zone), now)
    assert [clock.to_datetime(at) for at in before.period] == [
        datetime(2026, 3, 27, 23, tzinfo=UTC),
        datetime(2026, 3, 28, 8, tzinfo=UTC),
    ]


def drawn(agents, script):
    return Drawing(timeline(agents.db, agents.save(script), bundled(), clock.now()), None, str)


def test_one_failure_among_thousands_of_calls_keeps_its_own_mark(agents):
    script = agents.session(clock.now() - 86_400_000)
    script.ask("fix", "Look everywhere")
    for n in range(3000):
        script.step(READ, failed=n == 1234)
    script.finish()
    lanes = {lane.label: lane for lane in lanes_of(drawn(agents, script))}
    assert lanes["Reading"].figure == "3,000"
    assert len(lanes["Reading"].marks) <= COLUMNS + 2
    assert lanes["Reading"].marks[-1].tone == "failed"
    assert [mark.tip.partition(":")[0] for mark in lanes["Failed calls"].marks] == ["Read failed"]


def test_a_wait_for_permission_is_neither_model_time_nor_tool_time(agents):
    script = agents.session()
    script.ask("test", "Run the tests")
    script.step(TEST, False, permission_s=60)
    script.finish()
    lanes = {lane.label: lane.marks for lane in lanes_of(drawn(agents, script))}
    [wait] = lanes["Waiting for you"]
    assert wait.end - wait.start == pytest.approx(60_000, abs=5)
    others = lanes["Model"] + lanes["Commands"]
    assert all(mark.end <= wait.start + 5 or mark.start >= wait.end - 5 for mark in others)


def test_subagents_that_work_at_once_have_a_lane_each(agents):
    script = agents.session()
    script.ask("plan", "Look around")
    script.delegate(["Explore", "Plan"], 3)
    script.delegate(["Explore"], 3)
    script.finish()
    lanes = [lane for lane in lanes_of(drawn(agents, script)) if "pale" in lane.marks[0].tone]
    assert sorted(sum("pale" in mark.tone for mark in lane.marks) for lane in lanes) == [1, 2]


def test_an_interrupted_call_is_no_failure_on_the_timeline_as_in_the_reports(agents):
    script = agents.session()
    script.ask("test", "Run the tests")
    script.step(TEST, True)
    script.call("Bash", "shell", script.at, failed=True, interrupted=True)
    drawing = drawn(agents, script)
    [failures] = [lane for lane in lanes_of(drawing) if lane.label == "Failed calls"]
    assert int(failures.figure) == drawing.timeline.session.tool_failures == 1


def test_a_call_that_stood_all_night_leaves_room_for_the_rest(agents):
    script = agents.session(clock.now() - 86_400_000)
    script.ask("fix", "Mend it")
    script.work(20)
    stood, script.at = script.at, script.at + 36_000_000
    script.call("Edit", "edit", stood)
    script.finish()
    axis = drawn(agents, script).axis
    assert axis.x(stood + 36_000_000) - axis.x(stood) < 5
