"""Recorded payloads of the real client, through the hook's allow-list, to facts."""

import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runglass.agents.claude_code.capture import capture
from runglass.agents.claude_code.hooks import observe
from runglass.agents.claude_code.tools import describe
from runglass.capture import spool
from runglass.capture.policy import Policy
from runglass.facts.merge import merge

RECORDINGS = Path(__file__).parents[1] / "data" / "recordings" / "claude-code"
POLICY = Policy(False, False, b"c", b"n")


def recorded(name):
    return [json.loads(line) for line in (RECORDINGS / name / "hooks.jsonl").read_text().splitlines()]


PAYLOADS = [
    hook["payload"] for file in sorted(RECORDINGS.glob("*/hooks.jsonl")) for hook in recorded(file.parent)
]


def record_of(payload, at=1000, policy=POLICY):
    return spool.new_record("claude_code", {}, at) | capture(payload, policy)


def facts_of(name):
    return merge(
        [observe(record_of(hook["payload"], hook["t_ns"] // 10**6)).facts for hook in recorded(name)]
    )


def test_the_start_and_end_of_each_tool_call_join():
    calls = facts_of("headless-tools").tools
    assert [
        (call.name, call.action, call.failed, [(f.path, f.added, f.removed) for f in call.files])
        for call in calls
    ] == [
        ("Read", "read", False, [("app.py", 0, 0)]),
        ("Read", "read", False, [("README.md", 0, 0)]),
        ("Edit", "edit", False, [("app.py", 1, 1)]),
        ("Write", "edit", False, [("new.txt", 2, 0)]),
        ("Bash", "shell", False, []),
        ("Bash", "shell", True, []),
        ("Read", "read", True, [("missing.txt", 0, 0)]),
    ]
    assert [call.duration_ms for call in calls] == [25, 6, 11, 45, 117, 18, 9]
    assert all(call.at < call.ended_at for call in calls)


@pytest.mark.parametrize(
    ("name", "working"),
    [("interactive-subagent-background", [1, 0]), ("interactive-background-bash", [0, 0])],
)
def test_a_stop_counts_subagents_at_work_but_no_shell_commands(name, working):
    events = facts_of(name).events
    assert [event.count for event in events if event.kind == "stop"] == working
    assert [event.detail for event in events if event.kind == "prompt"] == [None, "report"]


def test_a_report_names_the_subagent_that_ended():
    facts = facts_of("interactive-subagent-background")
    assert [e.task for e in facts.events if e.detail == "report"] == [c.child for c in facts.tools if c.child]


def test_an_unattended_client_never_waits(monkeypatch):
    assert "waiting" in [event.kind for event in facts_of("headless-permission-denied").events]
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    assert "waiting" not in [event.kind for event in facts_of("headless-permission-denied").events]


def test_a_subagent_is_tied_to_the_call_that_started_it():
    facts = facts_of("headless-subagent")
    agent, read = facts.tools
    assert (agent.child, agent.child_type) == (read.subagent, "general-purpose")
    assert [e.kind for e in facts.events if e.subagent == agent.child] == ["subagent_start", "subagent_stop"]


def test_a_compaction_is_no_subagent_and_no_new_session():
    kinds = Counter(event.kind for event in facts_of("headless-auto-compact").events)
    assert (kinds["compaction_start"], kinds["session_start"], kinds["subagent_stop"]) == (1, 1, 0)


def test_questions_and_plans_are_waits_of_their_own_kind():
    waits = [e.detail for e in facts_of("interactive-question-plan").events if e.kind == "waiting" and e.tool]
    assert waits == ["question", "plan"]


def test_a_plan_is_kept_as_counts():
    todos = [{"content": "canary", "status": status} for status in ("completed", "pending", "in_progress")]
    assert describe("TodoWrite", {"todos": todos}, None, POLICY) == {
        "action": "plan",
        "plan_done": 1,
        "plan_total": 3,
    }
    update = describe("TaskUpdate", {"taskId": "2", "status": "completed", "subject": "canary"}, None, POLICY)
    assert update == {"action": "plan", "task": "2", "task_status": "completed"}


def test_lines_that_an_edit_repeats_for_context_are_not_counted():
    edits = [
        {"old_string": "a\nb\nc", "new_string": "a\nB\nB2\nc"},
        {"old_string": "x\ny\n", "new_string": ""},
    ]
    [use] = describe("MultiEdit", {"file_path": "/else/where.py", "edits": edits}, "/srv/app", POLICY)[
        "files"
    ]
    assert use == {"path": "where.py", "added": 2, "removed": 3}


def with_canaries(value, key=""):
    kept = "session_id prompt_id agent_id agent_type subagent_type agentId id model"
    kept += " tool_name tool_use_id file_path"
    if isinstance(value, dict):
        return {name: with_canaries(each, name) for name, each in value.items()} | {"new": "canary"}
    if isinstance(value, list):
        return [with_canaries(each, key) for each in value]
    return (
        f"{value} a canary"
        if isinstance(value, str) and key not in f"{kept} hook_event_name".split()
        else value
    )


def test_no_text_of_any_recorded_event_gets_through():
    assert not [
        event for p in PAYLOADS if "canary" in str(event := capture(with_canaries(p), POLICY)["event"])
    ]


def test_an_error_of_one_word_and_the_clients_own_report_are_not_kept_either():
    keeping = Policy(True, False, b"c", b"n")
    failure = {"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "error": "canary"}
    report = {"hook_event_name": "UserPromptSubmit", "prompt": "<task-notification>canary"}
    assert "canary" not in str([capture(failure, keeping), capture(report, keeping)])


# The keys of a tool's input that `describe` reads.
INPUT_FIELDS = (
    *("command", "run_in_background", "file_path", "notebook_path", "old_string", "new_string", "edits"),
    *("content", "new_source", "todos", "taskId", "status", "subagent_type"),
)
ANY = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | st.just("\ud83d\0"),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from([*INPUT_FIELDS, "task", "id", "type"]), inner)
    ),
    max_leaves=6,
)


@given(st.sampled_from(PAYLOADS), st.data())
def test_a_field_of_any_type_costs_at_most_itself(payload, data):
    names = st.sampled_from(sorted(payload.keys() - {"session_id", "hook_event_name"}))
    record = record_of(payload | data.draw(st.dictionaries(names, ANY)))
    assert observe(json.loads(spool.to_json(record))).facts.session.id == payload["session_id"]
