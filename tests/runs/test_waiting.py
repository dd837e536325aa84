"""Waiting for the user, which is not active time."""

import pytest

from runglass.facts.model import Client
from runglass.runs.present import present
from tests.support.story import START, Story


def times(run):
    return run.active_ms / 1000, run.waiting_ms / 1000


def test_while_a_run_waits_only_its_waiting_time_grows():
    story = Story().prompt(0).tool(2).asks(2).asks(8, tool=None)
    run = present(story.run(), story.at(32))
    assert (run.state, times(run), [wait.reason for wait in run.waits]) == (
        "waiting",
        (2, 30),
        ["permission"],
    )


def test_an_approved_build_runs_from_the_moment_that_the_client_is_busy_again():
    story = Story().prompt(0).tool(2, command_class="build").asks(2).event(10, "busy")
    run = present(story.run(), story.at(610))
    assert (run.state, run.activity, times(run)) == ("running", "building", (602, 8))
    assert run.step.started_at == story.at(10)


def test_without_a_status_file_the_tools_own_duration_dates_the_approval():
    run = Story().prompt(0).tool(2, 610, duration_ms=600_000).asks(2).stop(611).run()
    assert times(run) == (603, 8)


@pytest.mark.parametrize("end", [7.9, 300])
def test_a_notification_that_arrives_just_after_the_approval_starts_no_second_wait(end):
    story = Story().prompt(0).tool(2, end, duration_ms=round((end - 7.8) * 1000)).asks(2).asks(8, tool=None)
    assert (story.run().state, story.run().waiting_ms, len(story.run().waits)) == ("running", 5800, 1)


def test_a_notification_alone_is_a_wait_until_the_agent_works_again():
    story = Story().prompt(0).asks(5, tool=None, detail="input")
    assert story.states() == ["waiting"]
    assert times(story.tool(20, 21).stop(22).run()) == (7, 15)


def test_other_calls_that_go_on_during_the_dialog_do_not_answer_it():
    story = Story().prompt(0).tool(1, name="Bash").asks(1.1).tool(1.5, 2, "Read").response(1.6)
    assert story.tool(30, 31, "Read", subagent="s").states() == ["waiting"]


def test_two_calls_of_one_response_are_each_approved_in_turn():
    story = Story().prompt(0).tool(1, 15, duration_ms=5000).tool(1, 40, duration_ms=10_000).asks(1).asks(15.1)
    waits = [(w.started_at - START, w.ended_at - START) for w in story.stop(41).run().waits]
    assert waits == [(1000, 10_000), (15_100, 30_000)]


def test_a_call_that_is_refused_with_advice_waits_until_the_agent_goes_on():
    run = Story().prompt(0).tool(1).asks(1).tool(21, name="Read").run()
    assert (run.state, run.waiting_ms, run.activity) == ("running", 20_000, "reading")


def test_a_dismissed_dialog_is_waited_for_until_the_interrupt():
    run = Story().prompt(0).tool(1).asks(1).event(9, "interrupt").run()
    assert (run.state, times(run)) == ("cancelled", (1, 8))


def test_a_question_is_a_wait_in_a_transcript_too_and_counts_once_with_its_hook():
    story = Story().prompt(0, hook=False).tool(1, 61, "Ask", hook=False).stop(62, hook=False)
    assert times(story.run()) == (2, 60)
    run = story.asks(1.2, "Ask", "plan").run()
    assert (times(run), [wait.reason for wait in run.waits]) == ((2, 60), ["plan"])


def test_a_background_subagent_can_need_the_user_after_the_stop():
    story = Story().prompt(0).event(1, "subagent_start", subagent="s").stop(2, count=1)
    assert story.tool(5, subagent="s").asks(5, subagent="s").states() == ["waiting"]


def test_an_unattended_session_never_waits():
    run = Story(client=Client(START, unattended=True)).prompt(0).tool(1).asks(1).run()
    assert (run.state, run.waits) == ("running", [])


def test_resuming_a_session_unattended_leaves_its_earlier_waits():
    story = Story(client=Client(START + 99_000, unattended=True))
    assert story.prompt(0).tool(1, 9).asks(1).stop(10).prompt(99).runs()[0].waiting_ms == 8000


@pytest.mark.parametrize(
    ("name", "seconds", "waited"),
    [("Edit", 29, 0), ("Edit", 9000, 9000), ("Read", 31, 31), ("Bash", 3000, 0), ("Bash", 40_000, 40_000)],
)
def test_in_a_transcript_a_call_that_cannot_take_so_long_waited_for_permission(name, seconds, waited):
    story = Story().prompt(0, hook=False).tool(2, 2 + seconds, name, hook=False)
    run = story.stop(5 + seconds, hook=False).run()
    assert times(run) == (5 + seconds - waited, waited)


def test_a_read_that_is_queued_behind_a_build_did_not_wait_for_the_user():
    story = Story().prompt(0, hook=False).tool(2, 300, hook=False).tool(2, 300.1, "Read", hook=False)
    assert times(story.stop(301, hook=False).run()) == (301, 0)


def test_a_subagents_dialog_is_a_wait_though_the_call_that_started_it_goes_on():
    story = Story().prompt(0, hook=False).tool(1, 700, "Agent", hook=False, child="x")
    story.tool(2, 602, "Edit", hook=False, subagent="x").event(699, "subagent_stop", hook=False, subagent="x")
    assert times(story.stop(701, hook=False).run()) == (101, 600)


def test_a_long_command_that_hooks_saw_is_all_work():
    assert times(Story().prompt(0).tool(2, 40_000).stop(40_001).run()) == (40_001, 0)


@pytest.mark.parametrize("hook", [False, True])
def test_hours_of_silence_between_calls_are_neither_work_nor_waiting(hook):
    story = Story().prompt(0, "a", hook=hook).tool(2, 3, id="a", hook=hook).response(30_003, "a")
    assert times(story.stop(30_005, "a", hook=hook).run()) == (5, 0)
