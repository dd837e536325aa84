"""Runs that go on in the background."""

from runglass.runs.machine import derive_runs
from runglass.runs.present import present
from tests.support.story import Story


def delegated():
    story = Story().prompt(0, "a").tool(1, 1.1, "Agent", "a", child="s")
    return story.event(1.1, "subagent_start", "a", subagent="s").stop(2, "a", count=1)


def test_subagents_hold_a_run_open_until_their_follow_up_turn_stops():
    story = delegated().event(62, "idle", "a")
    assert (story.run().state, story.run().activity) == ("running", "delegating")
    assert story.event(90, "subagent_stop", "a", subagent="s").report(90.1, "b").states() == ["running"]
    run = story.stop(95, "b", count=0).run()
    assert (run.state, run.active_ms, run.subagents, run.category) == ("finished", 95_000, 1, "fix")


def test_the_transcripts_word_of_the_same_stop_does_not_let_go():
    assert delegated().stop(1.9, "a", hook=False).stop(2.1, "a", hook=False).states() == ["running"]


def test_a_background_command_holds_nothing_and_its_report_is_a_new_run():
    story = Story().prompt(0, "a").tool(1, 1.1, background=True).stop(2, "a", count=0).report(9, "b")
    assert story.states() == ["finished", "running"]


def test_a_subagents_failure_is_not_the_runs():
    story = delegated().event(5, "failure", "a", subagent="s")
    assert story.states() == ["running"]
    assert story.report(5.1, "b").stop(6, "b", count=0).states() == ["finished"]


def test_a_persons_prompt_starts_a_run_beside_the_held_one_and_each_keeps_its_own_work():
    story = (
        delegated().prompt(10, "b").response(11, "b").response(12, "a", subagent="s").stop(13, "b", count=1)
    )
    assert story.states() == ["running", "finished"]
    story.event(30, "subagent_stop", "a", subagent="s").report(30.1, "c").response(31, "c").stop(
        32, "c", count=0
    )
    first, second = derive_runs(story.facts())
    assert (first.run.state, first.run.active_ms, len(first.requests)) == ("finished", 32_000, 2)
    assert (second.run.active_ms, len(second.requests), second.run.beside) == (3000, 1, True)


def test_a_report_that_joins_a_later_turn_finishes_the_held_run_when_its_subagent_ended():
    story = delegated().prompt(10, "b").event(12, "subagent_stop", "a", subagent="s").stop(20, "b", count=0)
    assert [(run.state, run.active_ms) for run in story.runs()] == [
        ("finished", 12_000),
        ("finished", 10_000),
    ]


def test_a_session_that_ends_while_subagents_work_cancels_the_run():
    assert delegated().event(9, "session_end").states() == ["cancelled"]
    assert delegated().event(5, "subagent_stop", subagent="s").event(9, "session_end").states() == [
        "finished"
    ]


def test_without_a_follow_up_a_held_run_finishes_only_if_its_subagents_are_known_to_have_ended():
    assert present(delegated().run(), Story().at(3600)).state == "unknown"
    story = delegated().event(5, "subagent_stop", subagent="s")
    run = present(story.run(), story.at(3600))
    assert (run.state, run.ended_at) == ("finished", story.at(5))


def test_a_stop_without_a_count_is_held_by_a_subagent_whose_start_a_hook_saw():
    story = Story().prompt(0).event(1, "subagent_start", subagent="s").stop(2)
    assert story.states() == ["running"]


def test_an_old_transcript_shows_background_work_only_by_the_work_itself():
    story = Story().prompt(0, hook=False).tool(1, 1.1, "Agent", hook=False, child="s").stop(2, hook=False)
    assert story.states() == ["finished"]
    story.response(20, subagent="s").report(21, hook=False, task="s").response(22).stop(22, hook=False)
    assert (story.run().state, story.run().active_ms) == ("finished", 22_000)


def test_a_side_question_is_no_subagent():
    run = Story().prompt(0).tool(1, subagent="aside").stop(5, count=0).run()
    assert (run.state, run.subagents) == ("finished", 0)
