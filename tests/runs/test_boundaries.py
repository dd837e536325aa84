"""Where a run starts, and how it ends."""

import pytest

from runglass.runs.machine import derive_runs
from runglass.runs.present import present
from tests.support.story import Story

MINUTE, HOUR = 60, 3600


def state_at(story, seconds):
    return present(story.runs()[-1], story.at(seconds)).state


@pytest.mark.parametrize("ids", [("a", "b"), (None, None), ("a", "a")])
def test_a_persons_prompt_after_a_stop_starts_its_own_run(ids):
    story = Story().prompt(0, ids[0]).stop(1, ids[0]).prompt(1.1, ids[1], "docs")
    first, second = story.runs()
    assert (first.state, first.category, first.active_ms) == ("finished", "fix", 1000)
    assert (second.state, second.category) == ("running", "docs")
    assert first.id != second.id


@pytest.mark.parametrize("id", ["a", None])
def test_a_message_typed_mid_turn_continues_the_run(id):
    run = Story().prompt(0, id).tool(1, 600, id=id).prompt(400, id, "docs").stop(601, id).run()
    assert (run.state, run.category, run.active_ms) == ("finished", "fix", 601_000)


def test_a_report_mid_turn_continues_the_run_and_the_earlier_turns_late_stop_does_not_end_it():
    story = Story().prompt(0, "a").report(5, "b").stop(5.1, "a")
    assert story.states() == ["running"]
    assert story.stop(9, "b").states() == ["finished"]


@pytest.mark.parametrize("id", ["a", None])
def test_two_witnesses_of_a_prompt_are_one_run_even_if_the_hook_comes_after_the_answer(id):
    story = Story().prompt(0, id, hook=False).stop(0.1, id, hook=False).prompt(0.2, id).stop(0.3, id)
    assert (story.run().state, story.run().active_ms) == ("finished", 100)


@pytest.mark.parametrize(("hooks", "transcripts"), [("a", "a"), (None, None), (None, "a"), ("a", None)])
def test_a_runs_id_stays_when_the_transcript_dates_it_earlier(hooks, transcripts):
    story = Story().prompt(0.1, hooks)
    before = story.run().id
    after = story.prompt(0, transcripts, hook=False).run()
    assert (after.id, after.started_at) == (before, story.at(0))


def test_work_that_overtakes_its_prompts_hook_belongs_to_that_prompt():
    story = Story().prompt(0, "a").stop(1, "a").tool(5, id="b").prompt(5.2, "b", "review")
    assert [(run.category, run.tool_calls) for run in story.runs()] == [("fix", 0), ("review", 1)]


def test_a_queued_message_starts_a_run_that_the_transcript_then_dates_and_names():
    story = Story().prompt(0, "a").prompt(2, "a").stop(4, "a").stop(9, "b")
    assert story.states() == ["finished", "finished"]
    known_by_its_end = story.runs()[1].id
    queued = story.prompt(4.1, "b", "explain", hook=False).runs()[1]
    assert (queued.id, queued.category, queued.active_ms) == (known_by_its_end, "explain", 4900)


def test_a_message_typed_as_the_turn_ends_is_one_run_although_it_has_two_ids():
    story = Story().prompt(0, "a").stop(4, "a").prompt(4.05, "a").prompt(4.1, "b", hook=False).stop(6, "b")
    assert story.states() == ["finished", "finished"]


def test_an_end_and_the_next_prompt_in_one_millisecond_keep_their_order():
    assert Story().prompt(0).prompt(5).stop(5).states() == ["finished", "running"]


@pytest.mark.parametrize("order", [(5, 5.1), (5.1, 5)])
@pytest.mark.parametrize(("kind", "state"), [("failure", "failed"), ("interrupt", "cancelled")])
def test_a_failure_or_an_interrupt_outweighs_a_stop_of_the_same_turn(kind, state, order):
    assert Story().prompt(0).stop(order[0]).event(order[1], kind, hook=False).states() == [state]


@pytest.mark.parametrize("kind", ["failure", "interrupt"])
def test_a_command_that_fails_or_is_interrupted_later_leaves_a_finished_run_alone(kind):
    assert Story().prompt(0).stop(5).event(60, kind, hook=False).states() == ["finished"]


def test_a_stop_that_may_hide_an_error_is_unknown_until_another_witness_speaks():
    def story():
        return Story().prompt(0).stop(5, detail="unsure")

    assert story().states() == ["unknown"]
    assert story().stop(20, hook=False).states() == ["finished"]
    assert story().event(20, "failure", hook=False).states() == ["failed"]
    assert Story().prompt(0).event(5, "session_end", detail="unsure").states() == ["unknown"]


@pytest.mark.parametrize("kind", ["idle", "session_end", "process_gone", "session_start"])
def test_a_run_that_is_found_to_have_ceased_is_cancelled_at_its_last_activity(kind):
    story = Story().prompt(0).tool(1, 3).event(90, kind)
    run = story.run()
    assert (run.state, run.ended_at, run.active_ms, run.sign) == ("cancelled", story.at(3), 3000, kind)


def test_a_stop_that_arrives_after_the_sessions_end_still_counts():
    assert Story().prompt(0, "a").event(5, "session_end", "a").stop(5.2, "a").states() == ["finished"]


def test_a_stop_that_arrives_after_the_next_prompt_finishes_its_own_run():
    assert Story().prompt(0, "a").prompt(5, "b").stop(5.1, "a").states() == ["finished", "running"]


def test_late_hooks_of_the_sessions_start_and_of_an_earlier_turn_cancel_nothing():
    assert Story().prompt(0, "a").event(0.2, "session_start").states() == ["running"]
    assert (
        Story().prompt(0, "a").stop(1, "a").prompt(61, "b").event(61.1, "idle", "a").states()[1] == "running"
    )
    assert Story().prompt(0).event(99, "session_start", detail="compact").states() == ["running"]


def test_a_tool_failure_flagged_as_an_interrupt_cancels_and_is_no_failure():
    run = Story().prompt(0).tool(1, 4, failed=True, interrupted=True).run()
    assert (run.state, run.active_ms, run.tool_failures) == ("cancelled", 4000, 0)


def test_a_new_prompt_id_without_a_stop_cancels_at_once():
    first, second = Story().prompt(0, "a").tool(1, id="a").prompt(2, "b").runs()
    assert (first.state, first.active_ms, second.state) == ("cancelled", 1000, "running")


def test_without_prompt_ids_only_a_prompt_after_silence_or_a_dismissed_dialog_cancels():
    assert Story().prompt(0).tool(1, 2).prompt(30).states() == ["running"]
    assert Story().prompt(0).tool(1, 2).prompt(5 * MINUTE).states() == ["cancelled", "running"]
    assert Story().prompt(0).tool(1).asks(1.1).prompt(8).states() == ["cancelled", "running"]


def test_work_after_a_stop_reopens_the_run_but_a_straggler_does_not():
    assert Story().prompt(0, "a").stop(5, "a").response(5.5, "a").states() == ["finished"]
    story = Story().prompt(0, "a").stop(5, "a").tool(2 * MINUTE, id="a")
    assert story.states() == ["running"]
    assert story.stop(3 * MINUTE, "a").run().active_ms == 180_000


def test_a_request_that_succeeds_after_an_error_lets_the_run_finish():
    assert Story().prompt(0).event(1, "failure", hook=False).response(2).stop(2).states() == ["finished"]


def test_work_long_after_an_end_is_a_run_of_its_own():
    assert Story().prompt(0, "a").stop(5, "a").response(HOUR, "a").states() == ["finished", "running"]


def test_side_calls_and_a_compaction_between_runs_belong_to_no_run():
    story = Story().prompt(0).response(1).response(2, purpose="side").stop(3)
    story.response(20, "c", purpose="compaction").response(30, subagent="aside")
    [found] = derive_runs(story.facts())
    assert [request.at for request in found.requests] == [story.at(1)]


def test_a_silent_run_becomes_unknown_and_its_time_stops_at_its_last_activity():
    story = Story().prompt(0).tool(1, 4)
    assert present(story.run(), story.at(10 * MINUTE)).active_ms == 600_000
    run = present(story.run(), story.at(HOUR))
    assert (run.state, run.ended_at, run.active_ms) == ("unknown", story.at(4), 4000)


def test_a_long_command_is_no_evidence_and_a_living_client_keeps_it_running():
    story = Story().prompt(0).tool(1)
    assert state_at(story, 2 * HOUR) == "running"
    assert state_at(story, 9 * HOUR) == "unknown"
    assert state_at(story.event(9 * HOUR, "alive"), 9 * HOUR) == "running"
    assert story.stop(10 * HOUR).states() == ["finished"]


def test_a_night_of_sleep_is_neither_an_end_nor_active_time():
    story = Story().prompt(0).event(10, "slept", count=8 * HOUR * 1000)
    run = present(story.run(), story.at(8 * HOUR + 15))
    assert (run.state, run.active_ms) == ("running", 15_000)
    assert story.stop(8 * HOUR + 20).run().active_ms == 20_000


def test_an_unmarked_last_answer_finishes_a_run_only_where_no_hook_would_have_said_so():
    def story(hook):
        return Story().prompt(0, hook=hook).response(4).stop(4, hook=False, detail="likely")

    assert state_at(story(hook=False), 5) == "running"
    assert state_at(story(hook=False), HOUR) == "finished"
    assert state_at(story(hook=False).tool(5, 6, hook=False), HOUR) == "unknown"
    assert story(hook=False).prompt(9, hook=False).states() == ["finished", "running"]
    assert state_at(story(hook=True), HOUR) == "unknown"
