"""What the forecast learns, and what it must never see."""

import random
from statistics import fmean

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runglass import limits
from runglass.facts.events import Prompt
from runglass.forecast.calibration import chances_below
from runglass.forecast.forecaster import Forecaster, Learnt
from runglass.forecast.prior import LEVELS, shipped
from runglass.forecast.replay import evaluate, in_order
from runglass.forecast.steady import Follower
from tests.support.forecast_runs import call, event, run, steady_work, suite, trace


def taught(*runs):
    forecaster = Forecaster(shipped())
    for facts in runs:
        forecaster.learn(trace(facts))
    return forecaster


def forecast(forecaster, facts, elapsed_s=0):
    return forecaster.quantiles(forecaster.follow(trace(facts)), elapsed_s)


def usual_runs(seconds, count=30, **options):
    return [run(n, seconds * (0.8 + n % 5 / 10), steady_work(seconds * 0.8), **options) for n in range(count)]


@st.composite
def calls(draw):
    start, length = draw(st.integers(1, 400)), draw(st.integers(0, 200))
    kind = draw(
        st.sampled_from(
            [
                {"action": "read"},
                {"action": "edit"},
                {"action": "delegate"},
                {"action": "shell", "command_class": "test", "command": "suite"},
                {"action": "plan", "plan_done": 1, "plan_total": 4},
                {"action": "plan", "task": "1", "task_status": "completed"},
                {"action": "plan", "task": "2", "task_status": "pending"},
            ]
        )
    )
    return call(start, start + length, failed=draw(st.booleans()), **kind)


@settings(max_examples=60)
@given(
    past=st.lists(calls(), max_size=12),
    future=st.lists(calls(), max_size=12),
    now_s=st.integers(0, 500),
    end=st.sampled_from(["stop", "interrupt", "failure"]),
)
def test_changing_a_runs_future_does_not_change_its_earlier_forecasts(past, future, now_s, end):
    now = now_s * 1000
    past = [each for each in past if each.at <= now]
    so_far = [c if c.ended_at <= now else c.__replace__(ended_at=None, failed=None) for c in past]
    otherwise = [c if c.ended_at <= now else c.__replace__(ended_at=c.ended_at + 77_000) for c in past]
    otherwise += [each.__replace__(at=now + each.at, ended_at=now + each.ended_at) for each in future]
    versions = [
        run(9, None, so_far),
        run(9, 700, past),
        run(9, 2000, otherwise, [event(now_s + 1, "waiting", detail="permission")], end=end),
    ]
    forecaster = taught(*(run(n, 100, [suite(10, 70)]) for n in range(3)))
    for elapsed_s in (0, now_s / 2, now_s):
        first, *others = (Follower(forecaster, trace(facts)).at(elapsed_s) for facts in versions)
        assert others == [first, first]


def test_a_replay_learns_only_from_runs_that_ended_before_this_one_began():
    traces = [trace(facts) for facts in (run(2, 10), run(0, 2.5 * 3600), run(1, 10), run(3, 10))]
    learnt = []
    known = {index: [*learnt] for index in in_order(traces, lambda each: learnt.append(traces.index(each)))}
    assert known == {1: [], 2: [], 0: [2], 3: [2, 0, 1]}


@settings(max_examples=40)
@given(
    st.lists(calls(), max_size=20),
    st.floats(0, 1e7),
    st.builds(Prompt, category=st.text(max_size=3), chars=st.integers(0, 10**9), words=st.integers(0, 10**9)),
    st.lists(st.sampled_from([0, 2, 30, 3000, 10**6]), max_size=4),
)
def test_any_run_gets_five_ordered_times(steps, elapsed_s, prompt, earlier):
    forecaster = taught(*(run(n, seconds, prompt=prompt) for n, seconds in enumerate(earlier)))
    quantiles = forecast(forecaster, run(9, None, steps, prompt=prompt), elapsed_s)
    assert len(quantiles) == 5 and quantiles == sorted(quantiles)
    assert quantiles[0] > 0 and quantiles[-1] <= limits.MAX_FORECAST_S + 1e-6


def test_a_first_run_is_forecast_from_its_prompt():
    question = Prompt("explain", chars=30, words=6, lines=1, question=True)
    plan = Prompt("plan_execution", chars=6000, words=900, lines=120, has_code=True)
    short, long = (forecast(taught(), run(0, prompt=prompt))[2] for prompt in (question, plan))
    assert short < 45 < 150 < long


@pytest.mark.parametrize("seconds", [12, 1200])
def test_it_comes_round_to_a_users_own_pace(seconds):
    quantiles = forecast(taught(*usual_runs(seconds, 80)), run(99))
    assert seconds / 1.3 < quantiles[2] < seconds * 1.3
    assert quantiles[4] / quantiles[0] < 5


@pytest.mark.parametrize("alike", ["project", "session"])
def test_runs_of_the_same_project_or_session_count_for_more(alike):
    both = [run(n, (15, 400)[n % 2], **{alike: ("quick", "slow")[n % 2]}) for n in range(120)]
    quick, slow = (forecast(taught(*both), run(120, **{alike: name}))[2] for name in ("quick", "slow"))
    assert slow > 2 * quick


def test_a_plan_with_much_left_means_more_time_than_one_that_is_done():
    def median(done):
        plan = [
            call(20, 20, "plan", plan_done=0, plan_total=8),
            call(95, 95, "plan", plan_done=done, plan_total=8),
        ]
        return forecast(taught(), run(0, None, [*steady_work(90), *plan]), 100)[2]

    assert median(1) > median(5) > median(8) < median(1) / 3


def test_a_run_is_not_forecast_to_end_before_its_slow_suite_does():
    forecaster = taught(
        *(run(n, 430, [suite(10, 400 + n, "slow")]) for n in range(3)),
        *(run(n, 30, [suite(10, 13, "quick")]) for n in range(3, 30)),
    )
    slow, quick = (
        forecast(forecaster, run(30, None, [suite(10, None, name)]), 12) for name in ("slow", "quick")
    )
    assert slow[0] > 388 and quick[2] < 60


def test_a_suite_is_known_from_earlier_in_the_same_run():
    again = run(0, None, [suite(10, 310), suite(320, 620), suite(630)])
    assert forecast(taught(), again, 640)[0] > 290


def test_a_subagent_in_the_background_is_open_work_until_it_stops():
    launch = call(5, 5.1, "delegate", background=True, child="a1")
    facts = run(
        0,
        None,
        [launch],
        [event(6, "subagent_start", subagent="a1"), event(90, "subagent_stop", subagent="a1")],
    )
    assert [(step.t, step.kind) for step in trace(facts).steps] == [(5, "start"), (90, "end")]


def test_runs_cancelled_early_do_not_make_the_forecast_short():
    usual = usual_runs(300)
    before = forecast(taught(*usual), run(99))[2]
    cancelled, finished = (
        forecast(taught(*usual, *(run(n, 4, end=end) for n in range(30, 60))), run(99))[2]
        for end in ("interrupt", "stop")
    )
    assert cancelled > 0.8 * before
    assert finished < 0.2 * before


def test_runs_cancelled_late_make_it_longer():
    assert (
        forecast(taught(*usual_runs(900, end="interrupt")), run(99))[2] > 720 > forecast(taught(), run(99))[4]
    )


def test_a_censored_run_is_shared_out_beyond_where_it_was_cut():
    quantiles = [1.0, 2.0, 3.0, 4.0, 5.0]
    assert chances_below(quantiles, 0, False) == pytest.approx(LEVELS)  # It says nothing.
    assert chances_below(quantiles, 3, False) == pytest.approx([0, 0, 0, 0.5, 0.8])
    assert chances_below(quantiles, 6, False) == [0] * 5
    assert chances_below(quantiles, 3, True) == [0, 0, 1, 1, 1]


def test_waiting_and_sleep_are_no_part_of_a_run():
    pauses = [
        event(20, "waiting", detail="permission"),
        event(3020, "busy"),
        event(3040, "slept", count=500_000),
    ]
    paused = trace(run(0, 3560, [call(19, 3030, "edit"), call(3550, 3551)], pauses))
    assert [step.t for step in paused.steps] == [19, 30, 50, 51]
    assert paused.ending.duration_s == 60


def test_a_silence_that_made_a_run_unknown_is_no_part_of_it_and_teaches_no_length():
    returned = trace(run(0, 5030, [call(9, 10), call(5010, 5011)]))
    assert [step.t for step in returned.steps] == [9, 10, 10, 11]
    assert (returned.ending.duration_s, returned.ending.telling) == (30, False)


def test_a_long_silence_teaches_nothing_unless_hooks_show_that_it_was_work():
    live = run(0, 3000, [suite(10, 2990)])
    imported = live.__replace__(
        events=[each.__replace__(hook=False) for each in live.events],
        tools=[each.__replace__(hook=False) for each in live.tools],
    )
    assert [taught(facts).learnt.history.count("length") for facts in (live, imported)] == [1, 0]


@pytest.mark.parametrize(("centre", "spread"), [(3.0, 0.3), (6.0, 0.6), (4.5, 1.7)])
def test_the_ranges_come_to_hold_for_a_user_unlike_those_of_the_prior(centre, spread):
    chance, forecaster, held = random.Random(1), taught(), []
    for number in range(400):
        seconds = 2 + chance.lognormvariate(centre, spread)
        low, lower, _, upper, high = forecast(forecaster, run(number))
        held.append((lower <= seconds <= upper, low <= seconds <= high))
        signs_of_life = [call(t, t + 1) for t in range(800, int(seconds), 800)]
        forecaster.learn(trace(run(number, seconds, signs_of_life)))
    half, most = map(fmean, zip(*held[100:], strict=True))
    assert 0.42 < half < 0.58 and 0.73 < most < 0.87


def test_what_is_learnt_stays_small_and_survives_being_stored(monkeypatch):
    for name in ("MAX_REMEMBERED", "MAX_REMEMBERED_SESSIONS", "MAX_REMEMBERED_COMMANDS"):
        monkeypatch.setattr(limits, name, 40)
    prompts = [Prompt("fix", chars=n, words=n, text="the secret plan") for n in range(100)]
    forecaster = taught(*(run(n, 20, [suite(1, 9, f"c{n}")], prompt=p) for n, p in enumerate(prompts)))
    history, stored = forecaster.learnt.history, msgspec.msgpack.encode(forecaster.learnt)
    assert len(history.means) == len(history.sessions) == len(history.commands) == 40
    assert history.count("length") == 100 and b"secret" not in stored
    again = Forecaster(shipped(), msgspec.msgpack.decode(stored, type=Learnt))
    assert forecast(again, run(100)) == forecast(forecaster, run(100))


def test_an_evaluation_needs_enough_finished_runs():
    traces = [trace(facts) for facts in (*usual_runs(50, 29), run(40, 9, end="interrupt"))]
    few = evaluate(traces, shipped())
    assert (few.runs, few.other_runs, few.forecast, few.baseline, few.gain) == (29, 1, None, None, None)
    enough = evaluate([*traces, trace(run(41, 50))], shipped())
    assert enough.points == 90 and enough.gain == 1 - enough.forecast.loss / enough.baseline.loss
