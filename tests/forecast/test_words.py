"""The range and the outlook that people read."""

from itertools import pairwise

import pytest

from runglass import limits
from runglass.forecast.forecaster import Forecaster
from runglass.forecast.outlook import outlook, range_text
from runglass.forecast.prior import shipped
from runglass.forecast.steady import Follower
from tests.support.forecast_runs import call, run, steady_work, suite, trace


def follower(facts):
    return Follower(Forecaster(shipped()), trace(facts))


@pytest.mark.parametrize(
    ("low", "high", "text"),
    [
        (0.5, 4, "under 10 s"),
        (6, 47, "under 1 min"),
        (12, 31, "10–30 s"),
        (27, 137, "30 s–2 min"),
        (67, 281, "1–5 min"),
        (290, 330, "about 5 min"),
        (1700, 8000, "30 min–2 h"),
        (50_000, 86_400, "12–24 h"),
    ],
)
def test_a_range_is_given_in_round_times(low, high, text):
    assert range_text(low, high) == text


@pytest.mark.parametrize(
    ("quantiles", "words"),
    [
        ([2, 6, 20, 80, 200], "almost done"),
        ([9, 20, 50, 100, 400], "a few minutes"),
        ([60, 150, 280, 700, 1500], "time for something else"),
    ],
)
def test_the_outlook_says_whether_to_wait(quantiles, words):
    assert outlook(quantiles) == words


def test_the_words_hold_still_while_the_quantiles_follow_every_step():
    kinds = [{"action": "edit"}, {"action": "shell", "command_class": "git"}, {"action": "search"}]
    followed = follower(run(0, None, [call(t, t + 2, **kinds[t % 3]) for t in range(4, 600, 7)]))
    ticks = [followed.at(second) for second in range(600)]

    def changes(values):
        return sum(a != b for a, b in pairwise(values))

    assert changes(tick.p50 for tick in ticks) > 500
    assert changes(range_text(tick.p25, tick.p75) for tick in ticks) > 50
    assert 0 < changes((tick.outlook, tick.range_text) for tick in ticks) <= 10


def test_the_words_follow_a_real_change_within_seconds():
    followed = follower(run(0, None, [*steady_work(60), call(61, 61, "plan", plan_done=0, plan_total=15)]))
    assert [followed.at(second).outlook for second in (60, 80)] == [
        "a few minutes",
        "time for something else",
    ]


def test_a_process_that_has_just_started_shows_what_one_that_followed_all_along_does():
    steps = [*steady_work(200), suite(62, 140)]
    kept = follower(run(0))
    for now in range(0, 200_000, 3000):
        # The suite's hooks come in late, after later steps have been seen.
        known = [each for each in steps if each.ended_at + (20_000 if each.command else 0) <= now]
        kept.update(trace(run(0, None, known)))
        assert kept.at(now / 1000) == follower(run(0, None, known)).at(now / 1000)


def test_a_run_is_overdue_only_far_past_its_first_forecast():
    followed = follower(run(0, None, steady_work(4000)))
    limit_s = max(limits.OVERDUE_AFTER_S, limits.OVERDUE_FACTOR * followed.at(0).p90)
    assert [followed.at(second).overdue for second in (300, limit_s - 1, limit_s + 1)] == [False, False, True]


def test_a_user_whose_runs_take_an_hour_is_not_told_so_after_one():
    forecaster = Forecaster(shipped())
    for number in range(0, 60, 2):
        forecaster.learn(trace(run(number, 3600, steady_work(3600))))
    assert not Follower(forecaster, trace(run(99, None, steady_work(4000)))).at(4000).overdue
