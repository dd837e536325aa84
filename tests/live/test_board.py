"""The board's order, budgets and plan limits."""

import pytest

from runglass import limits
from runglass.config import Config
from runglass.facts.model import PlanLimit
from runglass.ledger.record import record
from runglass.live import words
from runglass.live.board import board
from runglass.live.budgets import current_limits
from runglass.live.lines import lines
from runglass.pricing.table import bundled
from runglass.store import plan_limits
from tests.support.story import START, Story

DOLLAR = {"input": 0, "model": "claude-haiku-4-5", "output": 200_000}
MINUTE_MS = 60_000


def test_runs_that_need_the_user_come_first_and_then_the_stuck(desk):
    stuck = desk.story("stuck").prompt(5)
    for second in (6, 7, 8):
        stuck.tool(second, second, command="make", failed=True)
    shown = desk.tick(
        20,
        desk.story("running").prompt(0),
        desk.story("just asked").prompt(1).asks(15),
        desk.story("done").prompt(2).stop(3),
        desk.story("asked first").prompt(3).asks(10),
        stuck,
    )
    assert [card.run.session_id for card in shown.cards] == ["asked first", "just asked", "stuck", "running"]
    assert ([card.run.session_id for card in shown.ended], shown.waiting, shown.running) == (["done"], 2, 2)
    assert [card.forecast is not None for card in shown.cards] == [False, False, True, True]
    assert lines(shown)[""].startswith("api: needs your permission | +1 waiting, +2 running | today")
    assert "| 2 others need you |" in lines(shown)["running"]


def test_a_tick_says_whether_anything_but_the_time_has_changed(desk):
    desk.tick(1, desk.story().prompt(0).asks(1))
    assert (desk.changed, desk.watcher.busy) == (True, True)
    desk.tick(2)
    assert not desk.changed
    desk.tick(86_400)
    desk.tick(86_401)
    assert (desk.changed, desk.watcher.busy) == (False, False)


def test_an_unpriced_or_uncounted_run_is_never_free(desk):
    shown = desk.tick(5, desk.story("a").prompt(0).response(1, model="unheard-of"), desk.story("b").prompt(1))
    assert [(card.cost_usd, words.cost(card)) for card in shown.cards] == [(None, "unpriced"), (None, "—")]
    assert shown.today_lower_bound


def test_budgets_follow_the_calendar_of_the_configured_zone(desk):
    desk.start = 1_801_436_400_000  # Sunday 31 January 2027 at 23:00 UTC, when February begins in Berlin.
    story = desk.story().prompt(-60).response(-30, **DOLLAR).response(30, **DOLLAR)
    for zone, spent in [("UTC", 2), ("Europe/Berlin", 1)]:
        desk.configure(f'timezone = "{zone}"\n[budgets]\nrun = 1\nday = 4\nweek = 4\nmonth = 4')
        shown = desk.tick(60, story)
        assert [budget.spent_usd for budget in shown.budgets] == [2, spent, spent, spent]
    assert list(map(words.budget_line, shown.budgets[:2])) == [
        "Run budget: $2.00 of $1.00 (exceeded)",
        "Daily budget: $1.00 of $4.00 (25%)",
    ]


def test_a_teams_board_shows_the_chosen_members_and_counts_beyond_its_cards(db, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CARDS", 2)
    for member in (1, 2, 3):
        record(db, member, Story().prompt(0).stop(1).prompt(2).response(3, **DOLLAR).facts(), bundled())
    for members, count in [(None, 3), ((1, 3), 2), ((2,), 1), ((), 0)]:
        shown = board(db, Config(), START + 5000, members)
        assert (shown.running, len(shown.cards), len(shown.ended), shown.today_usd) == (
            *(count, min(count, 2)),
            *(count, count),
        )


def limit_after(db, readings, minute, resets=240):
    found = [
        PlanLimit("claude_code", START + at * MINUTE_MS, 300, used, START + (*other, resets)[0] * MINUTE_MS)
        for at, used, *other in readings
    ]
    plan_limits.save(db, 0, found[::-1] + found)
    return current_limits(db, 0, START + minute * MINUTE_MS)


def test_a_limit_shows_its_age_and_when_the_present_pace_reaches_it(db):
    [limit] = limit_after(db, [(-100, 10), (0, 40), (20, 50), (28, 55)], 30)
    assert words.limit_line(limit, START + 30 * MINUTE_MS) == (
        "Claude Code 5-hour limit: 55% used, read 2m ago; reached in 1h 30m at this pace; resets in 3h 30m"
    )


@pytest.mark.parametrize(
    ("readings", "minute"),
    [
        ([(0, 60)], 1),
        ([(0, 60), (1, 62)], 1),
        ([(0, 10), (30, 12)], 30),
        ([(0, 40), (20, 70)], 100),
        ([(0, 2, 10), (20, 70)], 20),
    ],
    ids=["one reading", "too close", "resets first", "idle since", "of the window before"],
)
def test_no_pace_is_guessed(db, readings, minute):
    [limit] = limit_after(db, readings, minute)
    assert (limit.used_percent, limit.reached_at) == (readings[-1][1], None)


def test_a_reading_is_dropped_once_its_window_has_reset(db):
    assert limit_after(db, [(0, 99)], 241) == []
