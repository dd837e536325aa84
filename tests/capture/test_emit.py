"""The hook as an agent runs it. `hook.feed` checks each time that it is silent and succeeds."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time

import pytest

from runglass import limits
from runglass.agents import AGENTS
from runglass.capture.reporters import mark
from runglass.install import launcher

EDIT = {
    "tool_name": "Edit",
    "tool_input": {"file_path": "/srv/app/src/a.py", "old_string": "a", "new_string": "b\nc"},
}


def test_an_event_is_spooled_privately_with_an_id_and_a_time(hook, home):
    before = time.time()
    hook.send("PreToolUse", **EDIT, tool_use_id="t1", transcript_path="/t/s1.jsonl", new_field="dropped")
    [record] = hook.records()
    assert record["event"] == {
        "session_id": "s1",
        "hook_event_name": "PreToolUse",
        "tool_name": "Edit",
        "tool_use_id": "t1",
        "tool_call": {"action": "edit", "files": [{"path": "src/a.py", "added": 2, "removed": 1}]},
    }
    assert (record["agent"], record["folder"], record["transcript"]) == (
        "claude_code",
        "/srv/app",
        "/t/s1.jsonl",
    )
    assert int(before * 1000) <= record["time"] <= time.time() * 1000
    assert [p.name for p in home.data.rglob("*") if p.stat().st_mode & 0o077] == ["config.toml"]


@pytest.mark.parametrize("arguments", [("--source", "claude_code"), ("--source=claude_code",), ()])
def test_the_emit_command_does_the_same_as_the_launcher(hook, cli, arguments):
    done = cli("emit", *arguments, input=hook.payload().decode())
    assert done.stdout + done.stderr == ""
    assert [record["event"]["hook_event_name"] for record in hook.records()] == ["Stop"]


@pytest.mark.parametrize("arguments", [("--source", "nobody"), ("--source",), ("--nonsense",)])
def test_wrong_arguments_are_counted_in_silence(hook, cli, arguments):
    done = cli("emit", *arguments, input=hook.payload().decode())
    assert done.stdout + done.stderr == ""
    assert hook.dropped() == {"payloads of an unknown source": 1}


def test_what_is_no_payload_is_counted(hook):
    for content in (b"", b"nonsense", b'{"a": ', b"[1]", b"\xff\xfe\0", b'{"a":' * 100_000, b'{"a": "\\x"}'):
        hook.feed(content)
    hook.feed(b'{"session_id": 7, "hook_event_name": "Stop"}')
    assert hook.records() == []
    assert hook.dropped() == {"payloads that were not JSON": 7, "payloads without a session or an event": 1}


def test_a_byte_order_mark_bad_bytes_and_half_an_emoji_cost_no_event(hook):
    hook.configure("prompts = true")
    hook.feed(
        b"\xef\xbb\xbf"
        + hook.payload("UserPromptSubmit", prompt="a\ud83d X").replace(b"X", b"\xff")
        + b"\r\n"
    )
    assert hook.records()[0]["event"]["prompt"] == "a? \ufffd"


def test_a_large_payload_is_kept_and_one_of_100_mb_is_counted(hook):
    hook.send("PostToolUse", tool_name="Read", tool_response="x" * 10_000_000)
    hook.send("PostToolUse", tool_name="Read", tool_response="x" * 100_000_000)
    assert len(hook.records()) == 1
    assert hook.dropped() == {"payloads that were too large": 1}


@pytest.mark.parametrize(("content", "kept"), [(b"", 0), (b'{"session_id":"s","hook_event_name":"Stop"}', 1)])
def test_it_ends_though_stdin_stays_open(hook, content, kept):
    with hook.start() as process:
        process.stdin.write(content)
        process.stdin.flush()
        assert process.wait(120) == 0
    assert len(hook.records()) == kept


def test_sigterm_does_not_lose_the_event(hook):
    with hook.start(start_new_session=True) as process:
        # More than a pipe holds: when this returns, the hook is reading.
        process.stdin.write(b" " * 1_000_000)
        process.stdin.flush()
        os.killpg(process.pid, signal.SIGTERM)
        assert process.communicate(hook.payload()) == (b"", b"")
    assert (process.returncode, len(hook.records())) == (0, 1)


def test_500_hooks_at_once_lose_nothing_even_in_a_new_home(hook, home, tmp_path):
    (tmp_path / "payload").write_bytes(
        hook.payload("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
    )
    subprocess.run(f"for n in $(seq 500); do ({hook.command}) < payload & done; wait", shell=True, check=True)
    records = hook.records()
    assert len({record["id"] for record in records}) == 500
    assert len({record["event"]["tool_call"]["command"] for record in records}) == 1


def test_a_full_disk_is_counted_and_harms_no_later_event(hook):
    hook.send()
    size = (hook.home.spool / "events.jsonl").stat().st_size + 20
    hook.feed(hook.payload(), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))
    hook.send("SessionEnd")
    assert hook.dropped() == {"events lost to OSError": 1}
    last = (hook.home.spool / "events.jsonl").read_bytes().splitlines()[-1]
    assert json.loads(last)["event"]["hook_event_name"] == "SessionEnd"


def test_a_home_that_cannot_be_written_is_met_in_silence(hook, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("RUNGLASS_HOME", str(tmp_path / "file" / "runglass"))
    hook.send()
    assert hook.records() == []


def test_without_runglass_the_command_is_harmless(hook):
    shutil.rmtree(launcher.folder())
    hook.send()
    assert hook.records() == []


def test_a_full_spool_counts_what_it_drops(hook):
    hook.send()
    os.truncate(hook.home.spool / "events.jsonl", limits.MAX_SPOOL_BYTES - 10)
    hook.send()
    hook.send()
    assert (hook.home.spool / "events.jsonl").stat().st_size < limits.MAX_SPOOL_BYTES
    assert hook.dropped() == {"events with the spool full": 2}


@pytest.mark.parametrize(
    "broken", [b"prompts = true\nprivacy = [", b"\xff\xfe", b"prompts = true\nreporters = 3"]
)
def test_with_a_broken_config_events_are_kept_without_prompts_or_paths(hook, home, broken):
    home.config_file.write_bytes(broken)
    hook.send("UserPromptSubmit", prompt="fix it")
    hook.send("PreToolUse", **EDIT)
    prompt, edit = (record["event"] for record in hook.records())
    assert ("prompt" in prompt, prompt["prompt_shape"]["category"]) == (False, "fix")
    assert edit["tool_call"] == {"action": "edit"}


def test_a_changed_config_holds_from_the_next_event(hook, home):
    for answer in ("true ", "false", "true "):
        home.config_file.write_text(f"\ufeffprompts = {answer}\r\n[collector]\r\nautostart = false\r\n")
        os.utime(home.config_file, (1, 1))
        hook.send("UserPromptSubmit", prompt="hello")
    assert [record["event"].get("prompt") for record in hook.records()] == ["hello", None, "hello"]


def test_minimal_privacy_hashes_paths(hook):
    hook.configure('privacy = "minimal"')
    hook.send("PreToolUse", **EDIT)
    [use] = hook.records()[0]["event"]["tool_call"]["files"]
    assert use["path"].startswith("#")
    assert "a.py" not in use["path"]


def test_nothing_is_kept_while_paused(hook, home):
    (home.data / "paused").touch()
    hook.send()
    assert hook.records() == []


def test_the_raw_payload_is_kept_only_for_events_that_an_enabled_raw_reporter_lists(hook):
    hook.configure(
        '[[reporters]]\nuse = "a"\nraw = true\nevents = ["PostTool*"]\n'
        '[[reporters]]\nuse = "b"\nraw = true\nenabled = false\n'
        '[[reporters]]\nuse = "c"\n'
    )
    hook.send("PostToolBatch", tool_calls=["é", 1.5])
    hook.send("Stop")
    batch, stop = hook.records()
    assert json.loads(batch["raw"]) == json.loads(hook.payload("PostToolBatch", tool_calls=["é", 1.5]))
    assert "raw" not in stop
    assert stop["reporters"] == [mark({"use": "a", "raw": True, "events": ["PostTool*"]}), mark({"use": "c"})]


def test_raw_payloads_give_way_before_events_do(hook):
    hook.configure('[[reporters]]\nuse = "a"\nraw = true')
    hook.send()
    file = hook.home.spool / "events.jsonl"
    os.truncate(file, limits.MAX_SPOOL_RAW_BYTES)
    hook.send("SessionEnd")
    with file.open("rb") as spool:
        spool.seek(limits.MAX_SPOOL_RAW_BYTES)
        assert "raw" not in json.load(spool)
    assert hook.dropped() == {"raw payloads over the cap": 1}


def test_payloads_of_other_hosts_are_ignored(hook, monkeypatch):
    hook.send("preToolUse", cursor_version="3.24")
    hook.send("Stop", timestamp="2027-01-02T00:00:00Z")
    hook.feed(b'{"hookEventName": "Stop", "sessionId": "s"}')
    monkeypatch.setenv("DEVIN_PROJECT_DIR", "/srv/app")
    hook.send()
    assert (hook.records(), hook.dropped()) == ([], {})


@pytest.mark.parametrize("agent", AGENTS)
def test_a_tool_event_imports_nothing_slow_and_compiles_nothing(hook, agent):
    script = (launcher.folder() / "emit").read_text().replace(" -IS ", " -IS -v ")
    tool = {"tool_name": "Bash", "tool_input": {"command": "make"}, "conversation_id": "s1"}
    extra = {"cursor_version": "3"} if agent == "cursor" else {}
    for _ in range(2):  # The first run caches the config.
        done = subprocess.run(
            ["sh", "-c", script, "emit", "--source", agent],
            input=hook.payload("PostToolUse", **tool, **extra),
            capture_output=True,
        )
    assert len(hook.records()) == 2
    lines = done.stderr.decode().splitlines()
    imported = {line.split("'")[1] for line in lines if line.startswith("import '")}
    assert "runglass.emit" in imported
    assert not imported & {
        "re",
        "json",
        "typing",
        "enum",
        "hashlib",
        "subprocess",
        "pathlib",
        "tomllib",
        "site",
    }
    assert not [line for line in lines if line.startswith("# code object from") and line.endswith(".py")]
