"""Each limit of the hook and of `setup`, just below and past it, with memory and processor time capped."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from runglass import limits
from runglass.capture import spool

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")

MB = 1 << 20


def capped(megabytes, seconds=20):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * MB, megabytes * MB))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    return {"preexec_fn": cap}


def test_a_payload_is_kept_up_to_its_limit_and_counted_past_it(hook):
    room = limits.MAX_PAYLOAD_BYTES - len(hook.payload("PostToolUse", tool_response=""))
    for size in (room, room + 1):
        hook.feed(hook.payload("PostToolUse", tool_response="x" * size), **capped(256))
    assert (len(hook.records()), hook.dropped()) == (1, {"payloads that were too large": 1})


def test_a_raw_payload_too_large_for_a_record_costs_only_itself(hook):
    hook.configure('[[reporters]]\nuse = "a"\nraw = true')
    for size in (limits.MAX_RECORD_BYTES - 1000, limits.MAX_RECORD_BYTES):
        hook.feed(hook.payload(text="x" * size), **capped(320))
    assert ["raw" in record for record in hook.records()] == [True, False]
    assert hook.dropped() == {"raw payloads over the cap": 1}


def test_input_without_an_end_is_given_up(hook):
    with open("/dev/zero", "rb") as endless:
        hook.feed(None, stdin=endless, **capped(128))
    assert hook.dropped() == {"payloads that were too large": 1}


def test_a_payload_that_memory_cannot_hold_is_counted(hook):
    hook.feed(hook.payload(tool_response=[{}] * 3_000_000), **capped(64))
    assert hook.dropped() == {"events lost to MemoryError": 1}


@pytest.mark.parametrize(
    "piece", ["a ", "'", "sh -c '", 'sh -c \\"', "<<A\n", "#", "\\", "password=", "://a:", "A1b"]
)
def test_a_huge_prompt_or_command_makes_a_small_record(hook, piece):
    hook.configure("prompts = true")
    text = piece * (4 * MB // len(piece))
    hook.feed(hook.payload("UserPromptSubmit", prompt=text), **capped(96, 5))
    hook.feed(hook.payload("PreToolUse", tool_name="Bash", tool_input={"command": text}), **capped(96, 5))
    prompt, command = (record["event"] for record in hook.records())
    assert prompt["prompt_shape"]["chars"] == len(text.strip())
    assert 0 < len(prompt["prompt"]) <= limits.MAX_PROMPT_CHARS
    assert command["tool_call"]["command_class"] == "other"


def test_an_edit_of_many_lines_is_counted_right(hook):
    old, new = ("".join(f"{n}\n" for n in range(start, start + 300_000)) for start in (0, 7))
    edit = {"file_path": "a.py", "old_string": old, "new_string": new}
    hook.feed(hook.payload("PreToolUse", tool_name="Edit", tool_input=edit), **capped(128, 5))
    assert hook.records()[0]["event"]["tool_call"]["files"] == [{"path": "a.py", "added": 7, "removed": 7}]


def test_huge_names_paths_and_lists_are_cut(hook):
    huge = "a/" * MB
    fields = dict.fromkeys(("session_id", "model", "cwd", "transcript_path", "permission_mode"), huge)
    read = {"tool_name": "Read", "tool_input": {"file_path": huge}}
    hook.feed(hook.payload(**fields, **read, background_tasks=[{"id": "1"}] * 100_000), **capped(128, 5))
    [record] = hook.records()
    assert len(record["event"].pop("background_tasks")) == limits.MAX_BACKGROUND_TASKS
    assert len(json.dumps(record)) < 5 * limits.MAX_NAME_CHARS


def test_a_config_past_its_limit_counts_as_unreadable(hook, home):
    hook.configure("prompts = true")
    os.truncate(home.config_file, 4 << 30)
    hook.feed(hook.payload("UserPromptSubmit", prompt="hello"), **capped(64, 5))
    assert "prompt" not in hook.records()[0]["event"]


def test_a_spool_that_a_crash_filled_with_zeros_is_drained_in_little_memory(hook, home, cli):
    hook.send("UserPromptSubmit", prompt="hello")
    os.truncate(home.spool / "events.jsonl", limits.MAX_SPOOL_BYTES - 1000)
    hook.send("Stop")
    [run] = json.loads(cli("runs", "--json", **capped(200)).stdout)["runs"]
    assert run["state"] == "finished"


@pytest.mark.parametrize("where", ["permissions", "hooks"])
def test_settings_are_edited_up_to_their_limit_and_refused_past_it(cli, where):
    file = Path(os.environ["CLAUDE_CONFIG_DIR"], "settings.json")
    file.parent.mkdir()
    many = [{"command": f"{n:020}"} for n in range(limits.MAX_SETTINGS_BYTES // 70)]
    text = json.dumps({where: {"Stop": many}}, indent=2)
    assert 0.8 < len(text) / limits.MAX_SETTINGS_BYTES < 0.99
    file.write_text(text)
    options = {"env": os.environ | {"PATH": ""}, **capped(256)}
    cli("setup", "claude", **options)
    cli("remove", **options)
    assert file.read_text() == text
    os.truncate(file, 4 << 30)
    assert "up to 4 MB" in cli("setup", "claude", code=1, **options).stderr


def test_a_path_is_kept_up_to_what_a_file_system_holds_and_the_event_beyond(hook):
    for length in (limits.MAX_PATH_CHARS, 30 * MB):
        path = "/a" * (length // 2)
        hook.feed(hook.payload(cwd=path, transcript_path=path), **capped(320, 10))
    assert [len(record.get("folder") or "") for record in hook.records()] == [limits.MAX_PATH_CHARS, 0]


def test_a_hook_that_cannot_write_ends_at_its_deadline_and_counts_its_event(hook, home):
    script = "from runglass import emit, limits; limits.EMIT_DEADLINE_S = 1; emit.main([])"
    with open(spool.open_locked(str(home.spool / spool.LIVE)), "wb"):
        done = subprocess.run([sys.executable, "-c", script], input=hook.payload(), capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert hook.dropped() == {"events that could not be written in time": 1}
