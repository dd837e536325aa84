"""Every recording of the real client gives the outcomes that its script fixed."""

from contextlib import closing

import pytest

from runglass import limits
from runglass.runs.model import OPEN
from runglass.store.sqlite import open_sqlite
from tests.support.playback import NAMES, Playback
from tests.support.recorded import hook_rows

# Only its process shows that a client was killed: see `tests/live/test_liveness.py`.
OUTCOMES = {"killed": "unknown"}
INTERRUPTED = [n for n in NAMES if any(r["payload"]["hook_event_name"] == "Interrupt" for r in hook_rows(n))]
LONG_AFTER = limits.SILENT_STEP_MS + 60_000


@pytest.fixture
def play(home):
    with closing(open_sqlite(home.store)) as db:
        yield lambda name: Playback(home, db, name)


def true_runs(recording):
    """The first turn of each. A background subagent's report carries its run on."""
    turns = recording.expected["runs"]
    return turns[:1] if turns[0].get("subagents") else turns


def assert_true(recording):
    runs, truth = recording.runs(LONG_AFTER), true_runs(recording)
    assert [(run.session_id, run.prompt_ids[0], run.state, run.subagents) for run in runs] == [
        (t["session_id"], t["prompt_id"], OUTCOMES.get(t["outcome"], t["outcome"]), t.get("subagents", 0))
        for t in truth
    ]
    return list(zip(runs, truth, strict=True))


@pytest.mark.parametrize(
    ("name", "without"), [(n, "") for n in NAMES] + [(n, "Interrupt") for n in INTERRUPTED]
)
def test_live_each_run_ends_as_it_did_and_is_never_shown_otherwise(play, name, without):
    recording = play(name)
    shown = set()
    for _ in recording.live([without]):
        shown |= {(run.id, run.state, run.settled) for run in recording.runs() if run.state not in OPEN}
    recording.write_all()

    pairs = assert_true(recording)
    assert [bool(run.waits) for run, _ in pairs] == [turn.get("waited", False) for _, turn in pairs]
    ends = {run.id: run.state for run, _ in pairs}
    assert all(ends[id] == state for id, state, settled in shown if settled or state == "finished")
    assert {id for id, _, _ in shown} <= ends.keys()

    piecemeal = recording.runs()
    recording.derive_again()
    assert recording.runs() == piecemeal


@pytest.mark.parametrize("name", NAMES)
def test_transcripts_alone_give_the_same_outcomes(play, name):
    recording = play(name)
    recording.write_all()
    assert_true(recording)


@pytest.mark.parametrize("name", INTERRUPTED)
def test_an_older_clients_hooks_alone_show_its_interrupts(play, name):
    recording = play(name)
    list(recording.live(["Interrupt"], transcripts=False))
    assert_true(recording)


@pytest.mark.parametrize("name", NAMES)
def test_live_a_run_is_open_from_its_prompt_to_its_last_stop(play, name):
    recording = play(name)
    for payload in recording.live():
        event, states = payload["hook_event_name"], [run.state for run in recording.runs()]
        if event == "PermissionRequest":
            assert states[-1] == ("running" if name.startswith("headless") else "waiting")
        elif event in ("UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "SubagentStart"):
            assert states[-1] == "running", event
        elif event == "Stop":
            delegated = any(task["type"] == "subagent" for task in payload.get("background_tasks", ()))
            assert states[-1] == ("running" if delegated else "finished")


def test_the_wait_for_a_permission_is_not_active_time_but_the_approved_command_is(play):
    recording = play("interactive-permission")
    list(recording.live())
    approved = recording.runs()[0]
    assert 8_000 <= approved.waiting_ms < 9_500
    assert 3_000 <= approved.active_ms < 4_500


def test_a_queued_message_gets_its_start_and_its_shape_from_the_transcript(play):
    recording = play("interactive-queued-message")
    list(recording.live())
    _, answered, queued = recording.runs()
    assert queued.prompt.chars == len("One more thing")
    assert answered.ended_at - limits.END_SKEW_MS <= queued.started_at < queued.ended_at


def test_a_tool_failure_that_is_flagged_as_an_interrupt_cancels_the_run_at_once(play):
    """No recording has the flag, so the event is written as the vendor's types describe it."""
    recording = play("interactive-kill9")
    *_, started = recording.live(transcripts=False)
    failure = {"hook_event_name": "PostToolUseFailure", "error": "Interrupted", "is_interrupt": True}
    recording.send(started | failure, recording.now + 5_000)
    [run] = recording.runs()
    assert (run.state, run.sign, run.tool_failures) == ("cancelled", "interrupt", 0)
