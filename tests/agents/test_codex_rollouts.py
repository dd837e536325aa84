"""What is read from Codex's rollouts, whole or as they grow."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runglass.agents.codex import history, tools
from runglass.clock import iso
from runglass.facts.model import FileUse
from runglass.runs.machine import derive_runs
from tests.support.agent_logs import (
    POLICY,
    capture,
    facts_in,
    logs_of,
    read,
    recordings,
    report,
    rows,
    tokens_of,
    write_rows,
)

ROLLOUTS = [path for recording in recordings("codex") for path in logs_of(recording)]
THREAD, PARENT = "0d2f5c1e-0000-4000-8000-00000000000a", "0d2f5c1e-0000-4000-8000-00000000000b"
START = 1_760_000_000_000


def rollout(folder, *lines, thread=THREAD, start=START, **meta):
    """Lines are (type, payload), two seconds apart, or (type, payload, milliseconds after the last)."""
    written, at = [], start
    for kind, payload, *pause in [("session_meta", {"id": thread, "cwd": "/srv/app", **meta}), *lines]:
        at += pause[0] if pause else 2000
        written.append({"timestamp": iso(at), "type": kind, "payload": payload})
    return write_rows(folder / f"rollout-2025-10-09T08-53-20-{thread}.jsonl", written)


def event(kind, **fields):
    return "event_msg", {"type": kind, **fields}


def usage(given, output):
    return {"input_tokens": given, "output_tokens": output}


def count(total, last):
    return event("token_count", info={"total_token_usage": usage(*total), "last_token_usage": usage(*last)})


def record(response_id, given, output):
    return "token_usage_record", {"response_id": response_id, "usage": usage(given, output)}


def call(name, arguments, output):
    return (
        (
            "response_item",
            {"type": "function_call", "name": name, "arguments": json.dumps(arguments), "call_id": "c"},
        ),
        ("response_item", {"type": "function_call_output", "call_id": "c", "output": output}),
    )


CONTEXT = ("turn_context", {"model": "gpt-5", "effort": "high"})
ASK, ANSWER = event("user_message", message="Fix the bug"), event("agent_message", message="Done.")


@settings(max_examples=150)
@given(st.sampled_from(ROLLOUTS), st.lists(st.integers(0, 70), min_size=1, max_size=30))
def test_a_rollout_read_as_it_grows_gives_the_same_facts(path, cuts):
    assert facts_in("codex", path, cuts=cuts) == facts_in("codex", path)


@pytest.mark.parametrize("recording", ["codex/tools", "codex/code_mode"])
def test_commands_and_patches_give_their_files_and_lines(recording):
    calls = [call for call in facts_in("codex", *logs_of(recording)).tools if call.files]
    assert [(call.name, call.failed, call.files) for call in calls] == [
        ("Bash", False, (FileUse("app.py"),)),
        ("apply_patch", False, (FileUse("app.py", 1, 1), FileUse("notes.md", 1, 0))),
    ]


def test_the_plan_is_counted():
    calls = facts_in("codex", *logs_of("codex/tools")).tools
    assert [(call.plan_done, call.plan_total) for call in calls if call.action == "plan"] == [(0, 2), (2, 2)]


def test_exit_codes_and_refused_patches_are_failures_but_a_slow_command_is_not():
    calls = facts_in("codex", *logs_of("codex/failing_tools")).tools
    assert [(call.name, call.failed) for call in calls] == [
        ("Bash", True),
        ("apply_patch", True),
        ("Bash", False),
    ]
    assert calls[2].duration_ms == 864


def test_a_command_killed_by_an_interrupt_has_not_failed():
    (slow,) = facts_in("codex", logs_of("codex/interrupt")[0]).tools
    assert (slow.interrupted, slow.failed) == (True, None)


def test_an_api_error_is_kept_as_its_kind():
    events = [event for path in logs_of("codex/api_error") for event in facts_in("codex", path).events]
    kinds = [event.detail for event in events if event.kind == "failure"]
    assert kinds == ["other", "internal_server_error", "usage_limit_exceeded", "context_window_exceeded"]


def test_a_subagent_works_for_its_parents_run_and_does_not_replay_it():
    facts = facts_in("codex", *logs_of("codex/subagent"))
    _, delegated = derive_runs(facts)
    assert (delegated.run.state, delegated.run.subagents) == ("finished", 1)
    (child,) = {call.child for call in delegated.tools if call.child}
    assert [request.subagent for request in delegated.requests] == [None, None, child, child, None]


def test_a_compaction_is_billed_as_one():
    (compacted,) = derive_runs(facts_in("codex", *logs_of("codex/compaction")))
    assert [request.purpose for request in compacted.requests] == ["turn", "turn", "compaction", "turn"]
    assert compacted.run.compactions == 1


def test_rate_limits_are_read_as_plan_limits():
    ((seen,), _, _) = read("codex", *logs_of("codex/plain"))
    readings = [(limit.window_minutes, limit.used_percent, limit.resets_at) for limit in seen.limits]
    assert readings == [(300, 12.5, 1_900_000_000_000), (10_080, 40.0, 1_900_500_000_000)]


def test_one_models_own_allowance_is_not_taken_for_the_plans(tmp_path):
    other = {"limit_id": "codex_spark", "primary": {"used_percent": 99, "window_minutes": 300}}
    ((seen,), _, _) = read("codex", rollout(tmp_path, event("token_count", rate_limits=other)))
    assert seen.limits == []


@pytest.mark.parametrize(
    "path", [path for path in ROLLOUTS if path.suffix == ".jsonl"], ids=lambda p: p.name[-10:-6]
)
def test_the_running_counts_alone_give_the_tokens_of_the_records(path, tmp_path):
    older = write_rows(
        tmp_path / path.name, [row for row in rows(path) if row["type"] != "token_usage_record"]
    )
    assert tokens_of(facts_in("codex", older).requests) == tokens_of(facts_in("codex", path).requests)


def test_a_session_that_old_and_new_clients_took_turns_on_counts_each_response_once(tmp_path):
    old, new = (
        [ASK, ANSWER, count((10, 1), (10, 1))],
        [ASK, ANSWER, record("a", 20, 2), count((30, 3), (20, 2))],
    )
    path = rollout(
        tmp_path, CONTEXT, *old, *new, ASK, count((30, 3), (20, 2)), ANSWER, count((70, 7), (40, 4))
    )
    assert [request.input for request in facts_in("codex", path).requests] == [10, 20, 40]


def test_a_gateways_constant_response_id_does_not_merge_responses(tmp_path):
    path = rollout(tmp_path, ASK, *[record("chatcmpl-" + "0" * 24, given, 5) for given in (10, 20, 20)])
    assert [request.input for request in facts_in("codex", path).requests] == [10, 20]


@pytest.mark.parametrize("response", ["1", "chatcmpl-" + "0" * 24])
def test_two_sessions_with_one_response_id_and_the_same_counts_both_count(response):
    for thread in (THREAD, PARENT):
        lines = ASK, ANSWER, record(response, 10, 5)
        rollout(history.config_folder() / "sessions", *lines, thread=thread)
    assert report("usage")["totals"]["input"] == 20


def test_a_reviews_hooks_are_a_subagents_and_lead_to_its_parents_rollout(tmp_path):
    parent = rollout(tmp_path, thread=PARENT)
    child = rollout(tmp_path, session_id=PARENT, source={"subagent": "review"})
    hook = {"session_id": PARENT, "hook_event_name": "UserPromptSubmit", "prompt": "Review this"}
    assert capture("codex", {**hook, "transcript_path": str(child)})["event"]["agent_id"] == THREAD
    assert "agent_id" not in capture("codex", {**hook, "transcript_path": str(parent)})["event"]
    assert history.around(str(child))[1] == [str(child), str(parent)]
    assert history.around(str(parent))[1] == [str(parent)]


def test_a_fork_without_turn_ids_does_not_count_the_history_it_copies(tmp_path):
    copied = [("session_meta", {"id": PARENT}), CONTEXT, ASK, ANSWER, count((10, 1), (10, 1))]
    path = rollout(tmp_path, *[(*line, 1) for line in copied], ASK, ANSWER, count((30, 3), (20, 2)))
    facts = facts_in("codex", path)
    assert [(request.model, request.input) for request in facts.requests] == [("gpt-5", 20)]
    assert len(derive_runs(facts)) == 1


def test_a_turn_that_no_line_closes_is_finished_only_if_the_model_had_the_last_word(tmp_path):
    answered = [ASK, *call("shell", {"command": ["ls"]}, ""), ANSWER, count((10, 1), (10, 1))]
    path = rollout(tmp_path, CONTEXT, *answered, ASK, ANSWER, *call("shell", {"command": ["ls"]}, ""))
    first, second = (each.run for each in derive_runs(facts_in("codex", path)))
    assert (first.state, first.category, first.effort, second.lapses_to) == (
        "finished",
        "fix",
        "high",
        "unknown",
    )


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ('{"output":"no","metadata":{"exit_code":2,"duration_seconds":0.1}}', True),
        ('{"output":"Exit code: 2","metadata":{"exit_code":0,"duration_seconds":0.1}}', False),
        ("Exit code: 1\nWall time: 0.2 seconds\nOutput:\nno", True),
        (
            "Chunk ID: 1\nProcess exited with code 0\nOutput:\nProcess exited with code 1",
            False,
        ),
        ("exec command rejected by user", True),
    ],
)
def test_an_old_clients_exit_code_is_read_from_its_own_words_only(tmp_path, output, failed):
    path = rollout(tmp_path, ASK, *call("shell", {"command": ["bash", "-lc", "pytest -q"]}, output))
    (ran,) = facts_in("codex", path).tools
    assert (ran.name, ran.command_class, ran.command, ran.failed) == (
        "Bash",
        "test",
        POLICY.command("pytest -q"),
        failed,
    )


def test_the_priority_tier_and_the_branch_go_with_the_request(tmp_path):
    tier = event("thread_settings_applied", thread_settings={"model": "gpt-5.5", "service_tier": "priority"})
    path = rollout(tmp_path, tier, ASK, ANSWER, record("a", 10, 1), git={"branch": "fix/login"})
    (request,) = facts_in("codex", path, cuts=[3]).requests
    assert (request.model, request.fast, request.branch) == ("gpt-5.5", True, "fix/login")


def test_damaged_lines_cost_only_themselves(tmp_path):
    (whole,) = logs_of("codex/tools")
    lines = whole.read_bytes().splitlines()
    impossible = json.dumps(
        {"timestamp": "9999-01-01T00:00:00Z", "type": "token_usage_record", "payload": {}}
    )
    negative = json.dumps(
        {"timestamp": iso(START), "type": "token_usage_record", "payload": {"usage": usage(-1, 0)}}
    )
    path = tmp_path / whole.name
    path.write_bytes(
        b"\r\n".join([lines[0][:50], b"", b"[]", impossible.encode(), negative.encode(), *lines[1:], b""])
    )
    assert read("codex", path)[1] == 4
    facts, intact = facts_in("codex", path, cuts=[20]), facts_in("codex", whole)
    assert (facts.session.id, facts.requests) == (intact.session.id, intact.requests)


def test_a_patch_names_a_moved_file_by_its_new_path():
    patch = (
        "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-x\n+y\n"
        "+*** Add File: no\n*** End of File\n*** Delete File: /etc/old.py\n*** End Patch"
    )
    assert tools.describe("apply_patch", {"command": patch}, "/srv/app", POLICY)["files"] == [
        {"path": "b.py", "added": 2, "removed": 1},
        {"path": "old.py", "added": 0, "removed": 0},
    ]


def test_only_rollouts_on_codexs_shelves_are_found(tmp_path):
    folder = tmp_path / "codex"
    kept = rollout(folder / "archived_sessions")
    rollout(folder / "worktrees" / "fixtures")
    write_rows(folder / "sessions" / "history.jsonl", [{}])
    assert list(history.find(str(folder), [])) == [(str(kept), THREAD)]
    assert history.around(str(kept)) == (str(folder), [str(kept)])


def test_a_command_that_outlives_its_turn_stays_in_its_run(tmp_path):
    def turn(name):
        return event("task_started", turn_id=name), ASK, ANSWER, record(name, 10, 1)

    serving = call(
        "exec_command", {"cmd": "npm start"}, "Wall time: 1 seconds\nProcess running with session ID 7"
    )
    ended = event(
        "item_completed", turn_id="t1", item={"type": "CommandExecution", "id": "c", "exit_code": 0}
    )
    typed = event("item_completed", turn_id="t2", item={"type": "CommandExecution", "source": "user_shell"})
    done = event("task_complete")
    path = rollout(tmp_path, *turn("t1"), *serving, done, *turn("t2"), ended, typed, done)
    runs = derive_runs(facts_in("codex", path, cuts=[9]))
    assert [(each.run.state, [call.background for call in each.tools]) for each in runs] == [
        ("finished", [True]),
        ("finished", []),
    ]
