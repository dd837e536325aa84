"""What is read from Gemini CLI's chat logs, whole or as they grow."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runglass import limits
from runglass.agents.gemini import history
from runglass.agents.gemini.tools import command_failed
from runglass.capture.policy import Policy
from runglass.clock import iso
from runglass.facts.model import FileUse
from runglass.runs.machine import derive_runs
from runglass.runs.present import present
from tests.support.agent_logs import facts_in, logs_of, read, recordings, rows, tokens_of, write_rows

CHATS = [path for recording in recordings("gemini") for path in logs_of(recording)]
SESSION = "5beb6dc4-0000-4000-8000-00000000000a"
START = 1_760_000_000_000
TOKENS = {"input": 100, "cached": 30, "output": 5, "thoughts": 7, "tool": 2}
CALL = {"id": "1", "name": "run_shell_command", "args": {"command": "make"}, "status": "scheduled"}


def chat(folder, *messages):
    lines = [{"sessionId": SESSION, "startTime": iso(START)}]
    for number, message in enumerate(messages, 1):
        lines += [{"id": f"m{number}", "timestamp": iso(START + number * 100_000), **message}, {"$set": {}}]
    return write_rows(folder / "tmp" / "shop" / "chats" / "session-2025-10-09T08-53-5beb6dc4.jsonl", lines)


def user(text, **more):
    return {"type": "user", "content": [{"text": text}], **more}


def model(text, **more):
    return {"type": "gemini", "content": text, "model": "gemini-2.5-pro", "tokens": TOKENS, **more}


def runs_in(*paths, cuts=()):
    return [
        present(each.run, limits.MAX_TIME_MS) for each in derive_runs(facts_in("gemini", *paths, cuts=cuts))
    ]


@settings(max_examples=150)
@given(st.sampled_from(CHATS), st.lists(st.integers(0, 50), min_size=1, max_size=30))
def test_a_chat_read_as_it_grows_gives_the_same_runs_calls_and_requests(path, cuts):
    whole, grown = facts_in("gemini", path), facts_in("gemini", path, cuts=cuts)
    assert (grown.tools, grown.requests) == (whole.tools, whole.requests)
    assert runs_in(path, cuts=cuts) == runs_in(path)


def test_thoughts_are_output_and_cached_tokens_are_not_input(tmp_path):
    facts = facts_in("gemini", chat(tmp_path, user("Hi"), model("Hello.")))
    assert tokens_of(facts.requests) == {"input": 72, "cache_read": 30, "output": 12}


def test_tools_give_their_files_lines_and_plan():
    calls = facts_in("gemini", *logs_of("gemini/tools")).tools
    assert [call.action for call in calls] == ["plan", "shell", "edit", "edit", "read", "read"]
    assert (calls[0].plan_done, calls[0].plan_total) == (0, 2)
    assert [call.files for call in calls[2:4]] == [(FileUse("app.py", 1, 1),), (FileUse("notes.md", 1, 0),)]


def test_an_exit_code_a_missing_file_and_bad_arguments_are_all_failures():
    assert [call.failed for call in facts_in("gemini", *logs_of("gemini/failing_tools")).tools] == [True] * 3


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ("Output: no\nExit Code: 2\nProcess Group PGID: 4", True),
        ("Output: (empty)\nSignal: 9\nProcess Group PGID: 4", True),
        ("Output: Exit Code: 2\nProcess Group PGID: 4", False),
        ("Output: a log\nExit Code: 2\nof an earlier run\nProcess Group PGID: 4", False),
        (
            "Error: (none)\nExit Code: 0\nSignal: (none)\nBackground PIDs: (none)\nProcess Group PGID: 4",
            False,
        ),
    ],
)
def test_an_exit_code_is_read_from_the_lines_after_the_output(output, failed):
    assert command_failed("run_shell_command", output) is failed


def test_a_subagents_chat_belongs_to_the_run_that_invoked_it():
    (delegated,) = derive_runs(facts_in("gemini", *logs_of("gemini/subagent")))
    call = delegated.tools[0]
    assert (call.child_type, delegated.run.subagents) == ("generalist", 1)
    assert [request.subagent for request in delegated.requests] == [None, call.child, call.child, None]


def test_what_the_client_says_in_the_users_name_starts_no_run(tmp_path):
    path = chat(
        tmp_path,
        user("<session_context>…"),
        user("Hi"),
        model("I will."),
        user("Please continue."),
        model("Done."),
    )
    assert [(run.state, run.responses) for run in runs_in(path)] == [("finished", 2)]


def test_a_prompt_is_measured_as_typed_without_the_files_it_names(tmp_path):
    (run,) = runs_in(chat(tmp_path, user("Read @a.py" + "x" * 999, displayContent=[{"text": "Read @a.py"}])))
    assert run.prompt.chars == 10


def test_a_run_that_just_stops_is_unknown_even_when_the_session_is_resumed(tmp_path):
    path = chat(
        tmp_path, user("Build it"), model("Building.", toolCalls=[CALL]), user("Again"), model("Done.")
    )
    assert [run.state for run in runs_in(path)] == ["unknown", "finished"]


def test_a_reply_is_not_the_last_word_once_it_gains_a_tool_call(tmp_path):
    reply = model("Building.", id="m2", timestamp=iso(START + 200_000))
    path = chat(tmp_path, user("Build it"), reply, {**reply, "toolCalls": [CALL]})
    assert [run.state for run in runs_in(path, cuts=[5])] == ["unknown"]


def test_an_error_after_the_last_word_does_not_fail_the_run(tmp_path):
    path = chat(tmp_path, user("Hi"), model("Hello."), {"type": "error", "content": "Unknown command: /x"})
    assert [run.state for run in runs_in(path)] == ["finished"]


def test_a_kept_prompt_never_waits_in_the_stored_state(tmp_path):
    keeping = Policy(prompts=True, minimal=False, command_key=b"c", name_key=b"n")
    seen, _, states = read("gemini", chat(tmp_path, user("Fix the walrus"), model("Done.")), [2], keeping)
    assert "walrus" not in "".join(states)
    assert [event.prompt.text for each in seen for event in each.facts.events if event.prompt] == [
        "Fix the walrus"
    ]


def test_an_older_single_document_and_its_migrated_copy_count_once(tmp_path):
    migrated = chat(tmp_path, user("Hi"), model("Hello."), user("Bye"), model("Bye."))
    head, *messages = [row for row in rows(migrated) if "$set" not in row]
    document = migrated.with_suffix(".json")
    document.write_text(json.dumps({**head, "messages": messages}, indent=2))
    write_rows(migrated, [head, *messages, {"$set": {"sessionId": SESSION}}])
    for paths in ([document], [document, migrated]):
        assert [(run.state, run.responses) for run in runs_in(*paths)] == [("finished", 1)] * 2


def test_the_project_is_the_folder_that_gemini_noted(tmp_path):
    path = chat(tmp_path, user("Hi"))
    assert read("gemini", path)[0][0].folder == "shop"
    (path.parents[1] / ".project_root").write_text("/srv/shop")
    assert read("gemini", path)[0][0].folder == "/srv/shop"


def test_a_hooks_path_leads_to_the_subagents_chats_too():
    child, parent = logs_of("gemini/subagent")
    assert history.around(str(parent)) == (str(parent.parents[3]), [str(child), str(parent)])
