"""Canaries in every text of Codex's, Gemini CLI's and Cursor's payloads and logs reach no file of ours."""

import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runglass.agents import protocol
from runglass.capture import spool
from runglass.facts.model import Observed
from tests.support.agent_logs import (
    RECORDINGS,
    capture,
    install_logs,
    recordings,
    replay,
    report,
    rows,
    write_rows,
)

CANARY = "canary7f3a"
# Every field that holds text of the user's, the model's or a tool's.
TEXTS = {
    *(
        "prompt",
        "text",
        "message",
        "content",
        "prompt_response",
        "last_assistant_message",
        "last_agent_message",
    ),
    *(
        "command",
        "cmd",
        "rootCommand",
        "input",
        "step",
        "description",
        "instruction",
        "task",
        "task_name",
        "title",
    ),
    *(
        "output",
        "aggregated_output",
        "stdout",
        "stderr",
        "tool_response",
        "tool_output",
        "llmContent",
        "summary",
    ),
    *("returnDisplay", "resultDisplay", "old_string", "new_string", "unified_diff", "fileDiff", "newContent"),
    *("error", "error_message", "user_email", "subject", "agent_path", "response"),
}
AGENTS = ("codex", "gemini", "cursor")
PAYLOADS = [
    (name.split("/")[0], row["payload"])
    for name in recordings(*AGENTS)
    for row in rows(RECORDINGS / name / "hooks.jsonl")
]
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(sorted(TEXTS)), inner, max_size=3)
    ),
    max_leaves=6,
)


def planted(value, key=None):
    if isinstance(value, dict):
        fields = {name: planted(inner, name) for name, inner in value.items()}
        return {**fields, "new_field": CANARY} if "hook_event_name" in value or "type" in value else fields
    if isinstance(value, list):
        return [planted(inner, key) for inner in value]
    if key == "arguments":
        return json.dumps(planted(json.loads(value)))
    return f"{value} {CANARY}" if key in TEXTS and isinstance(value, str) else value


def kept(home):
    return b"".join(path.read_bytes() for path in home.data.rglob("*") if path.is_file())


def take_in_everything(home, agent):
    for recording in recordings(agent):
        install_logs(recording)
        replay(home, recording, planted)
    for path in protocol.history(agent).config_folder().rglob("*.jsonl"):
        write_rows(path, map(planted, rows(path)))
    spooled = kept(home)
    assert len(report("runs")["runs"]) > 1
    return spooled + kept(home)


@pytest.mark.parametrize("agent", AGENTS)
def test_no_text_is_kept_or_reported(home, agent, cli):
    with home.config_file.open("a") as config:
        config.write(f'[[reporters]]\nuse = "jsonl"\npath = "{home.data / "events.jsonl"}"\n')
    everything = take_in_everything(home, agent)
    cli("flush")
    assert b'"hook_event_name"' in (home.data / "events.jsonl").read_bytes()
    assert CANARY.encode() not in everything + kept(home)
    assert b"/home/dev" not in kept(home)
    assert b"app.py" in everything


@pytest.mark.parametrize("agent", AGENTS)
def test_minimal_privacy_keeps_no_file_name(home, agent):
    home.config_file.write_text('privacy = "minimal"\nprompts = true\n' + home.config_file.read_text())
    everything = take_in_everything(home, agent)
    assert [word for word in (CANARY, "app.py", "notes.md") if word.encode() in everything] == []


@pytest.mark.parametrize("agent", AGENTS)
def test_kept_prompts_are_the_users_own_and_not_a_subagents(home, agent):
    home.config_file.write_text("prompts = true\n" + home.config_file.read_text())
    everything = take_in_everything(home, agent)
    assert f"Edit the app {CANARY}".encode() in everything
    assert b"Child task" not in everything


@settings(max_examples=500)
@given(st.sampled_from(PAYLOADS), st.data())
def test_a_field_of_any_type_still_gives_a_record_and_valid_facts(sample, data):
    agent, payload = sample[0], json.loads(json.dumps(sample[1]))
    inner = [value for value in payload.values() if isinstance(value, dict) and value]
    holder = data.draw(st.sampled_from([payload, *inner]))
    keys = sorted(holder.keys() - {"hook_event_name", "session_id", "conversation_id"})
    holder[data.draw(st.sampled_from(keys))] = data.draw(ANYTHING)
    captured = capture(agent, payload)
    record = json.loads(
        spool.to_json(spool.new_record(agent, captured["event"], 1_800_000_000_000) | captured)
    )
    seen = protocol.hooks(agent).observe(record)
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(seen), type=Observed) == seen
