"""What a run is doing, how far it is, and whether it is stuck."""

import pytest

from runglass.runs.present import present
from runglass.runs.stuck import stalled
from tests.support.story import Story


@pytest.mark.parametrize(
    ("name", "command_class", "activity"),
    [
        ("Read", None, "reading"),
        ("Edit", None, "editing"),
        ("Grep", None, "searching"),
        ("Agent", None, "delegating"),
        ("Bash", "test", "testing"),
        ("Bash", "build", "building"),
        ("Bash", "install", "installing"),
        ("Bash", "git", "executing"),
    ],
)
def test_the_open_call_is_the_activity(name, command_class, activity):
    assert Story().prompt(0).tool(1, name=name, command_class=command_class).run().activity == activity
    assert Story().prompt(0).tool(1, 2, name, command_class=command_class).run().activity == "thinking"


def test_a_refused_call_is_no_activity_once_the_agent_has_moved_on():
    assert Story().prompt(0).tool(1, name="Edit").tool(9, 10, "Read").run().activity == "thinking"


def test_a_compaction_is_an_activity_and_counts_once_for_all_its_witnesses():
    story = Story().prompt(0).event(5, "compaction_start")
    assert story.run().activity == "compacting"
    story.event(30, "compaction_end").event(30.1, "compaction_end").event(30.2, "compaction_end", hook=False)
    assert (story.run().activity, story.run().compactions) == ("thinking", 1)
    assert story.event(900, "compaction_end").run().compactions == 2


def test_the_context_and_the_model_are_the_main_threads_latest():
    story = Story().prompt(0).response(1, cache_read=5000, effort="high", branch="main")
    run = story.response(2, model="claude-haiku-4-5", subagent="s").run()
    assert (run.context_tokens, run.model, run.effort, run.branch) == (
        5100,
        "claude-sonnet-4-6",
        "high",
        "main",
    )
    assert (run.responses, run.subagents) == (2, 1)


def test_the_latest_to_do_list_of_the_main_thread_is_the_plan():
    story = Story().prompt(0).tool(1, 1, plan_done=0, plan_total=3).tool(2, 2, plan_done=2, plan_total=4)
    story.tool(3, 3, plan_done=9, plan_total=9, subagent="s").tool(
        4, 4, plan_done=4, plan_total=4, failed=True
    )
    assert (story.run().plan_done, story.run().plan_total) == (2, 4)


def test_a_task_list_outlives_a_run_until_all_of_it_is_done():
    story = Story().prompt(0)
    for number in "123":
        story.tool(1, 1, task=number, task_status="pending")
    story.tool(2, 2, task="1", task_status="completed").stop(3)
    story.prompt(10).stop(11)
    story.prompt(20).tool(21, 21, task="2", task_status="completed").tool(
        22, 22, task="3", task_status="deleted"
    )
    story.stop(23).prompt(30).tool(31, 31, task="4", task_status="pending")
    assert [(run.plan_done, run.plan_total) for run in story.runs()] == [(1, 3), (None, None), (2, 2), (0, 1)]


def stuck_after(steps):
    """f: a command fails, p: it passes, t: tests fail, T: they pass, e: an edit, x: one fails, r: a read."""
    story = Story().prompt(0)
    calls = {
        "f": {"command": "one", "failed": True},
        "p": {"command": "one"},
        "t": {"command": "tests", "command_class": "test", "failed": True},
        "T": {"command": "tests", "command_class": "test"},
        "e": {"name": "Edit"},
        "x": {"name": "Edit", "failed": True},
        "r": {"name": "Read"},
    }
    for second, step in enumerate(steps, 1):
        story.tool(second, second, **calls[step])
    return story.run().stuck


@pytest.mark.parametrize(
    ("steps", "stuck"),
    [
        ("ff", None),
        ("frfrf", "failing_command"),
        ("fffp", None),
        ("ffeff", None),
        ("fff" + "r" * 20, None),
        ("xxxx", None),
        ("xxxxx", "failing_tool"),
        ("xxxxxe", None),
        ("etetet", None),
        ("etreetetete", "test_loop"),
        ("etetetetT", None),
        ("etetTetet", None),
    ],
)
def test_a_run_is_stuck_while_it_repeats_a_failure(steps, stuck):
    assert stuck_after(steps) == stuck


@pytest.mark.parametrize(
    ("seconds", "usual_s", "overdue", "stuck"),
    [
        (400, 20, False, "slow_command"),
        (60, 2, False, None),
        (900, 600, True, None),
        (9000, None, False, None),
        (9000, None, True, "overdue"),
    ],
)
def test_a_command_is_slow_only_against_its_own_usual_time(seconds, usual_s, overdue, stuck):
    story = Story().prompt(0).tool(0, command="make")
    now = story.at(seconds)
    assert stalled(present(story.run(), now), now, usual_s and usual_s * 1000, overdue) == stuck


def test_neither_a_wait_nor_a_sleep_makes_a_command_slow():
    for story in (
        Story().prompt(0).tool(0).asks(0).event(3000, "busy"),
        Story().prompt(0).tool(0).event(1, "slept", count=2_999_000),
    ):
        assert stalled(present(story.run(), story.at(3010)), story.at(3010), 10_000, False) is None
