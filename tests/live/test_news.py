"""Each change is one event for the reporters."""

import pytest

from runglass.facts.model import PlanLimit
from runglass.live import news, snapshot
from runglass.store import plan_limits
from runglass.store.database import LOCAL
from tests.support.desk import REPORTER

DOLLAR = {"input": 0, "model": "claude-haiku-4-5", "output": 200_000}
DAY = 86_400


@pytest.fixture
def desk(desk):
    desk.configure(REPORTER)
    return desk


def test_each_change_of_state_is_told_once_across_restarts(desk):
    story, told = desk.story(), []
    for seconds, happens in [
        (1, lambda: story.prompt(0, "a").tool(1, id="a")),
        (2, lambda: story.asks(1.5)),
        (8, lambda: story.asks(7.5, tool=None)),
        (10, lambda: story.event(9.5, "busy")),
        (31, lambda: story.stop(30, "a")),
        (40, lambda: story.prompt(-0.1, "a", hook=False).stop(29.9, "a", hook=False)),
    ]:
        happens()
        desk.tick(seconds, story)
        desk.restart()
        desk.tick(seconds + 0.5)
        told.append(desk.news())
    assert told == [["run.started"], ["run.waiting"], [], ["run.resumed"], ["run.finished"], []]


def test_a_backlog_is_told_in_order_with_the_times_at_which_it_happened(desk):
    desk.tick(600, desk.story().prompt(0).tool(1, 9, duration_ms=1000).asks(1).event(20, "failure"))
    events = desk.events()
    assert [(e["hook_event_name"], e["state"]) for e in events] == [
        ("run.started", "running"),
        ("run.waiting", "waiting"),
        ("run.resumed", "running"),
        ("run.failed", "failed"),
    ]
    assert events[1]["reason"] == "permission"
    assert (events[3]["time"], events[3]["active_s"]) == (events[3]["ended_at"], 13)


def test_the_finish_carries_the_response_that_reached_the_transcript_after_the_stop(desk):
    story = desk.story().prompt(0, "a").stop(30, "a")
    desk.tick(30.02, story)
    assert (desk.news(), desk.watcher.due_at) == (["run.started"], desk.at(30.5))
    assert news.unannounced(desk.db, desk.config)
    desk.tick(30.5, story.response(29.95, "a", **DOLLAR))
    assert [(e["hook_event_name"], e["cost_usd"]) for e in desk.events()] == [("run.finished", 1)]
    assert not news.unannounced(desk.db, desk.config)


def test_an_end_without_a_stop_waits_for_the_transcripts_error(desk):
    story = desk.story().prompt(0, "a").event(5, "session_end", "a")
    desk.tick(5.1, story)
    desk.tick(6, story.event(4.9, "failure", hook=False))
    desk.tick(8)
    assert desk.news() == ["run.started", "run.failed", "session.ended"]


def test_nothing_is_finished_while_subagents_work(desk):
    story = desk.story().prompt(0, "a").stop(30, "a", hook=False)
    desk.tick(30.1, story)
    desk.tick(30.4, story.stop(30.2, "a", count=1))
    desk.tick(100)
    assert desk.news() == ["run.started"]


def test_a_silent_run_is_told_as_unknown_and_its_return_as_resumed(desk):
    story = desk.story().prompt(0, "a")
    desk.tick(1, story)
    desk.tick(3600)
    desk.tick(3700, story.tool(3699, id="a"))
    assert desk.news() == ["run.started", "run.unknown", "run.resumed"]


def test_imported_history_makes_no_news(desk):
    desk.configure("[budgets]\nrun = 0.5\nmonth = 0.5\n" + REPORTER)
    desk.tick(3600, desk.story().prompt(0, hook=False).response(1, **DOLLAR).stop(40, hook=False))
    plan_limits.save(desk.db, LOCAL, [PlanLimit("codex", desk.at(1), 300, 95, desk.at(9000))])
    desk.tick(3700)
    assert desk.news() == []


def test_a_reporter_that_is_added_later_hears_nothing_of_before(desk):
    desk.configure("")
    story = desk.story().prompt(0, "a").stop(30, "a")
    desk.tick(31, story)
    desk.configure(REPORTER)
    desk.tick(41, story.prompt(40, "b"))
    assert desk.news() == ["run.started"]


def test_a_crash_while_telling_loses_nothing_and_repeats_nothing(desk, monkeypatch):
    story, publish = desk.story().prompt(0).stop(30), news.publish

    def fail_at_the_end(db, config, name, *rest):
        if name == "run.finished":
            raise OSError("no space left")
        publish(db, config, name, *rest)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="no space"):
        patch.setattr(news, "publish", fail_at_the_end)
        desk.tick(40, story)
    desk.restart()
    desk.tick(41)
    assert desk.news() == ["run.started", "run.finished"]


def test_a_stuck_run_is_told_once(desk):
    story = desk.story().prompt(0)
    for second in range(1, 6):
        desk.tick(second, story.tool(second, second, command="make", failed=True))
    assert [(e["hook_event_name"], e.get("reason")) for e in desk.events()][1:2] == [
        ("run.stuck", "the same command keeps failing")
    ]
    desk.tick(9, story.tool(8, 8, command="make", failed=True))
    assert desk.news() == []


def test_a_command_far_slower_than_this_users_usual_is_stuck(desk):
    story = desk.story()
    for n in range(6):
        t = n * 100
        story.prompt(t, f"p{n}").tool(t + 1, t + 11, command="make", command_class="build").stop(
            t + 12, f"p{n}"
        )
    story.prompt(1000, "now").tool(1001, command="make", command_class="build")
    assert desk.run(1030, story).stuck is None
    desk.events()
    assert desk.run(1200).stuck == "slow_command"
    assert desk.news() == ["run.stuck"]


def test_a_sessions_end_is_told_once_with_its_settled_counts(desk):
    story = desk.story().prompt(0).stop(1).event(9, "session_end", detail="exit").event(9.1, "session_end")
    desk.tick(9.2, story)
    desk.events()
    desk.tick(12, story.response(0.9, **DOLLAR))
    desk.tick(20, story.event(9.3, "session_end"))
    [event] = desk.events()
    assert (event["hook_event_name"], event["output"], event["cost_usd"]) == ("session.ended", 200_000, 1)


def test_a_session_without_token_counts_does_not_end_as_free(desk):
    desk.tick(20, desk.story(agent="cursor").prompt(0).stop(1).event(9, "session_end"))
    event = desk.events()[-1]
    assert (event["hook_event_name"], event["output"], event["cost_usd"]) == ("session.ended", None, None)


def test_each_threshold_of_a_budget_is_told_once_a_period(desk):
    desk.start -= desk.start % (DAY * 1000) - DAY * 1000  # The next midnight.
    desk.configure("[budgets]\nday = 5\n" + REPORTER.replace('"run.*", ', ""))
    story, told = desk.story().prompt(0), []
    for second in [*range(1, 8), DAY + 1]:
        desk.tick(second, story.response(second, **DOLLAR))
        told += [(e["hook_event_name"], e["spent_usd"]) for e in desk.events()]
    assert told == [("budget.warning", 4), ("budget.exceeded", 6)]
    desk.tick(DAY + 2, story.response(DAY + 2, **DOLLAR | {"output": 2_000_000}))
    assert desk.news() == ["budget.exceeded"]


def test_a_runs_budget_is_told_for_each_run(desk):
    desk.configure("[budgets]\nrun = 0.5\n" + REPORTER.replace('"run.*", ', ""))
    story = desk.story()
    for t in (0, 10):
        desk.tick(t + 2, story.prompt(t).response(t + 1, **DOLLAR))
        desk.tick(t + 4, story.response(t + 3, **DOLLAR).stop(t + 3))
    events = desk.events()
    assert [(e["hook_event_name"], e["period"]) for e in events] == [("budget.exceeded", "run")] * 2
    assert events[0]["run_id"] != events[1]["run_id"]


def test_each_threshold_of_a_plan_limit_is_told_once_a_window(desk):
    told = []
    for second, used, resets in [(1, 50, 900), (2, 81, 900), (3, 85, 903), (4, 100, 900), (999, 90, 18_900)]:
        plan_limits.save(
            desk.db, LOCAL, [PlanLimit("claude_code", desk.at(second), 300, used, desk.at(resets))]
        )
        desk.tick(second)
        told += [(e["hook_event_name"], e["used_percent"], e["agent"]) for e in desk.events()]
    assert told == [
        ("limit.warning", 81, "claude_code"),
        ("limit.reached", 100, "claude_code"),
        ("limit.warning", 90, "claude_code"),
    ]


def test_an_end_is_told_though_the_clock_has_been_set_back_since(desk):
    desk.tick(1, desk.story().prompt(0, "a").stop(0.9, "a").event(0.9, "session_end"))
    desk.tick(-7200)
    assert desk.news() == ["run.started", "run.finished", "session.ended"]
    assert snapshot.load(desk.home.data, snapshot.SNAPSHOT)["at"] == desk.at(-7200)
