"""Lines of real transcripts that look like prompts and are none, or start turns without one."""

import json

import pytest

from runglass import clock
from runglass.agents.claude_code.transcript import read
from runglass.facts.merge import merge
from runglass.runs.machine import derive_runs
from tests.support.recorded import POLICY
from tests.support.story import START


def user(t, turn, text, **fields):
    return t, {"type": "user", "promptId": turn, "message": {"content": text}, **fields}


def answer(t, reason="end_turn"):
    message = {"id": f"msg_{t:024}", "model": "claude-sonnet-4-6", "stop_reason": reason}
    message |= {"usage": {"output_tokens": 5}, "content": [{"type": "text", "text": "Done."}]}
    return t, {"type": "assistant", "message": message}


def runs(*lines):
    text = "".join(
        json.dumps(line | {"sessionId": "s", "uuid": f"{n:036}", "timestamp": clock.iso(START + t * 1000)})
        + "\n"
        for n, (t, line) in enumerate(lines)
    )
    seen, bad = read("s.jsonl", memoryview(text.encode()), {}, POLICY)
    assert not bad
    return [(r.run.state, r.run.responses) for r in derive_runs(merge([each.facts for each in seen]))]


@pytest.mark.parametrize("typed", ["/compact", "/compact keep the plan", "/model"])
def test_a_command_of_the_clients_own_is_no_cancelled_run(typed):
    found = runs(user(0, "a", "Go"), answer(5), user(60, "b", typed), user(200, "c", "Go on"), answer(205))
    assert found == [("finished", 1), ("finished", 1)]


def test_a_prompt_that_starts_with_a_path_is_a_prompt():
    assert runs(user(0, "a", "/srv/app/main.py is broken")) == [("running", 0)]


@pytest.mark.parametrize(
    "line", [user(300, "b", "Check the build", isMeta=True), user(300, "b", "<bash-input>ls</bash-input>")]
)
def test_the_answer_to_a_wake_up_or_a_shell_command_is_a_run_of_its_own(line):
    assert runs(user(0, "a", "Go"), answer(5), line, answer(305)) == [("finished", 1), ("finished", 1)]


def test_a_local_command_during_a_turn_does_not_cut_it_in_two():
    caveat = user(3, "b", "<local-command-caveat>Local.</local-command-caveat>", isMeta=True)
    command = user(3, "b", "<command-name>/cost</command-name>")
    assert runs(user(0, "a", "Go"), answer(2, "tool_use"), caveat, command, answer(9)) == [("finished", 2)]
