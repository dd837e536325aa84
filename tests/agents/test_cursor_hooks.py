"""Cursor's payloads as its documentation and its users describe them."""

import json

import pytest

from runglass.agents.cursor.hooks import observe
from runglass.capture import spool
from runglass.facts.merge import merge
from runglass.facts.model import FileUse
from runglass.runs.machine import derive_runs
from tests.support.agent_logs import capture, tokens_of

COMMON = {"conversation_id": "c1", "generation_id": "g1", "model": "gpt-5", "workspace_roots": ["/srv/app"]}
PROMPT = ("beforeSubmitPrompt", {"prompt": "Fix the bug"})
COUNTS = {"input_tokens": 100, "output_tokens": 5, "cache_read_tokens": 60, "cache_write_tokens": 10}


def runs_of(*hooks):
    bundles = []
    for second, (name, fields) in enumerate(hooks, 1):
        kept = capture("cursor", {**COMMON, "hook_event_name": name, **fields})
        bundles.append(observe(spool.new_record("cursor", kept["event"], second * 1000) | kept).facts)
    return derive_runs(merge(bundles))


def test_a_turns_tokens_count_once_however_often_they_are_sent():
    stop = ("stop", {"status": "completed", **COUNTS})
    (turn,) = runs_of(PROMPT, ("afterAgentResponse", COUNTS), stop, stop)
    assert tokens_of(turn.requests) == {"input": 30, "output": 5, "cache_read": 60, "cache_write_5m": 10}
    assert turn.run.context_tokens is None


def test_a_write_counts_once_with_its_lines():
    edit = {"file_path": "/srv/app/a.py", "edits": [{"old_string": "a\nb", "new_string": "a\nc\nd"}]}
    write = {"tool_name": "Write", "tool_input": {"file_path": "/srv/app/a.py"}, "tool_use_id": "call\n1"}
    (turn,) = runs_of(PROMPT, ("afterFileEdit", edit), ("postToolUse", write))
    assert [call.files for call in turn.tools] == [(FileUse("a.py", 2, 1),)]


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ({"exitCode": 2, "stdout": ""}, True),
        ({"output": "no", "exitCode": -1}, True),
        ({"exitCode": 0, "stdout": '{"exitCode": 2}'}, False),
        ({"exitCode": None}, False),
    ],
)
@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
def test_a_command_has_failed_by_its_own_exit_code(output, failed, separators):
    shell = {"tool_name": "Shell", "tool_input": {"command": "pytest"}}
    (turn,) = runs_of(
        PROMPT, ("postToolUse", {**shell, "tool_output": json.dumps(output, separators=separators)})
    )
    assert [(call.command_class, call.failed) for call in turn.tools] == [("test", failed)]


@pytest.mark.parametrize(
    ("endings", "state"),
    [
        ([("stop", {"status": "a_new_word"})], "unknown"),
        ([("sessionEnd", {"reason": "window_close"})], "cancelled"),
        ([("sessionEnd", {"reason": "error"})], "failed"),
        ([("stop", {"status": "aborted"}), ("sessionEnd", {"reason": "completed"})], "cancelled"),
        ([("stop", {"status": "completed"}), ("sessionEnd", {"reason": "aborted"})], "finished"),
        (
            [("stop", {"status": "error"}), ("sessionEnd", {"reason": "completed", "generation_id": "g2"})],
            "failed",
        ),
    ],
)
def test_the_end_of_a_session_speaks_only_for_a_run_that_is_still_open(endings, state):
    assert [turn.run.state for turn in runs_of(PROMPT, *endings)] == [state]
