"""`setup`, `doctor` and `remove` for Codex, Gemini CLI and Cursor, and the commands that they install."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from runglass.agents import protocol
from tests.rigs.gemini import SETTINGS
from tests.support.agent_logs import RECORDINGS, rows

THEIRS = {"type": "command", "command": "./their-hook.sh"}
FILES = {
    "codex": json.dumps({"description": "Mine", "hooks": {"Stop": [{"hooks": [THEIRS]}]}}, indent=4),
    "gemini": SETTINGS,
    "cursor": json.dumps({"version": 1, "hooks": {"beforeShellExecution": [{"command": "./gate.sh"}]}}),
}
PERMISSION_HOOKS = {
    "preToolUse",
    "beforeShellExecution",
    "beforeMCPExecution",
    "beforeReadFile",
    "beforeTabFileRead",
    "subagentStart",
}


def settings_file(agent, text=None):
    file = protocol.settings(agent).file("global", Path.cwd())
    if text is not None:
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(text.encode())
    return file


def fire(command, payload):
    done = subprocess.run(["sh", "-c", command], input=json.dumps(payload), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("saved", [str, lambda text: text.replace("\n", "\r\n")], ids=["lf", "crlf"])
@pytest.mark.parametrize("agent", FILES)
def test_remove_gives_back_the_users_file_byte_for_byte(cli, agent, saved):
    file = settings_file(agent, saved(FILES[agent]))
    cli("setup", agent, "--yes")
    installed = file.read_bytes()
    assert f"--source {agent}".encode() in installed
    assert (b"// The user's own settings." in installed) == (agent == "gemini")
    cli("setup", agent, "--yes")
    assert file.read_bytes() == installed
    cli("remove", agent, "--yes")
    assert file.read_bytes() == saved(FILES[agent]).encode()


def test_setup_offers_only_the_agents_that_it_finds(cli):
    settings_file("gemini", "{}")
    settings_file("cursor").parent.mkdir()
    cli("setup", "--yes", env={**os.environ, "PATH": os.defpath})
    assert [agent for agent in FILES if settings_file(agent).exists()] == ["gemini", "cursor"]
    assert "--source gemini" in settings_file("gemini").read_text()


@pytest.mark.parametrize("agent", FILES)
def test_a_projects_file_holds_nobodys_paths(cli, agent, tmp_path):
    (project := tmp_path / "shop").mkdir()
    cli("setup", agent, "--yes", "--scope", "project", "--project", project)
    (written,) = project.glob(f".{agent}/*.json")
    assert f"--source {agent}" in written.read_text()
    assert str(tmp_path) not in written.read_text()


def test_codexs_hooks_come_after_the_users_own_and_wait_for_trust(cli):
    file = settings_file("codex", FILES["codex"])
    config = file.with_name("config.toml")
    config.write_text('# Mine\nmodel = "gpt-5.5"\n')
    assert "trust" in cli("setup", "codex", "--yes").stdout
    assert "trust" in cli("doctor", code=1).stdout
    assert config.read_text() == '# Mine\nmodel = "gpt-5.5"\n'
    theirs, ours = json.loads(file.read_text())["hooks"]["Stop"]
    assert theirs == {"hooks": [THEIRS]}
    assert ours["hooks"][0].keys() == {"type", "command", "timeout"}


@pytest.mark.parametrize(
    ("config", "named"),
    [("[features]\nhooks = false", "switched off"), ("model = ", "cannot be read"), ("hooks = 3", "trust")],
)
def test_a_codex_config_that_keeps_hooks_from_running_is_named(config, named):
    codex = protocol.settings("codex")
    file = settings_file("codex", "")
    file.with_name("config.toml").write_text(config)
    hooks = {event: [entry] for event, entry in codex.entries(protocol.LAUNCHER, "global", ()).items()}
    (finding,) = codex.findings(file, {"hooks": hooks})
    assert named in finding.problem


@pytest.mark.parametrize("switch", [{"enabled": False}, {"disabled": ["runglass"]}])
def test_doctor_notices_that_geminis_hooks_are_switched_off(cli, switch):
    settings_file("gemini", json.dumps({"hooksConfig": switch}))
    cli("setup", "gemini", "--yes")
    assert "switched off" in cli("doctor", code=1).stdout


def test_geminis_timeouts_are_milliseconds_and_no_hook_fires_for_each_chunk(cli):
    cli("setup", "gemini", "--yes")
    hooks = json.loads(settings_file("gemini").read_text())["hooks"]
    assert {hook["timeout"] for (entry,) in hooks.values() for hook in entry["hooks"]} == {5000}
    assert "AfterModel" not in hooks


def test_no_cursor_hook_decides_on_permission_even_if_a_reporter_asks():
    assert not PERMISSION_HOOKS & protocol.settings("cursor").entries("x", "global", PERMISSION_HOOKS).keys()


def test_cursors_hooks_give_their_neutral_answers_with_or_without_runglass(cli):
    cli("setup", "cursor", "--yes")
    settings = json.loads(settings_file("cursor").read_text())
    assert settings["version"] == 1
    for _ in ("installed", "deleted"):
        for event, (entry,) in settings["hooks"].items():
            answer = fire(entry["command"], {"hook_event_name": event, "conversation_id": "c"})
            assert json.loads(answer) == ({"continue": True} if event == "beforeSubmitPrompt" else {})
        shutil.rmtree(Path.home() / ".runglass", ignore_errors=True)


def test_a_cursor_run_counts_once_when_cursor_also_runs_claude_codes_hooks(cli):
    cli("setup", "claude", "--yes")
    cli("setup", "cursor", "--yes")
    borrowed = json.loads(settings_file("claude_code").read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]
    own = json.loads(settings_file("cursor").read_text())["hooks"]
    for row in rows(RECORDINGS / "cursor/via_claude_settings/hooks.jsonl"):
        assert fire(borrowed, row["payload"]) == ""
        for entry in own.get(row["payload"]["hook_event_name"], []):
            fire(entry["command"], row["payload"])
    (run,) = json.loads(cli("runs", "--json").stdout)["runs"]
    assert (run["agent"], run["state"], run["tool_calls"]) == ("cursor", "finished", 1)
    totals = json.loads(cli("usage", "--json").stdout)["totals"]
    assert [totals[bucket] for bucket in ("input", "output", "cache_read", "cache_write_5m")] == [
        2000,
        300,
        9000,
        1000,
    ]
