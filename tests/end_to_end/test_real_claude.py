"""The pinned Claude Code client, with the hooks that `setup` installs, against the mock API."""

import json
from contextlib import closing
from pathlib import Path

from runglass.collector import control
from runglass.config import edit_config
from runglass.home import Home
from runglass.install import launcher
from tests.rigs.claude_code import Claude
from tests.support.disk import holding
from tests.support.postgres import free_port
from tests.support.waiting import until

SECRET = "ghp_" + "canarysecret" * 3
PROMPT = f"Fix the greeting canary-prompt with {SECRET}"


def work(rig):
    """Text that must never be kept, wherever the client can carry text."""
    app = str(rig.project / "app.py")
    (rig.project / "app.py").write_text("print('canary-content')\n")
    (rig.project / "output.txt").write_text("canary-output\n")
    rig.environment["SOME_VARIABLE"] = "canary-environment"
    return [
        {"text": "canary-reply", "tools": [("Read", {"file_path": app})]},
        {
            "tools": [
                ("Edit", {"file_path": app, "old_string": "canary-content", "new_string": "canary-edit"})
            ]
        },
        {"tools": [("Write", {"file_path": str(rig.project / "notes.txt"), "content": "canary-write\nb\n"})]},
        {
            "tools": [
                (
                    "Bash",
                    {"command": "git status; cat output.txt # canary-command", "description": "canary-task"},
                )
            ]
        },
        {"tools": [("Bash", {"command": "echo canary-error >&2; exit 3"})]},
        {"text": "canary-answer"},
    ]


def report(cli, *arguments):
    return json.loads(cli(*arguments, "--json").stdout)


def tokens(cli, rig):
    totals = report(cli, "usage")["totals"]
    return {bucket: totals[bucket] for bucket in rig.model.billed()}


def spooled(home):
    lines = (home.spool / "events.jsonl").read_text().split("\n")
    return sorted((json.loads(line) for line in lines if line), key=lambda record: record["time"])


def test_a_session_is_captured_whole_with_its_true_tokens_and_none_of_its_text(claude_rig, cli, home):
    claude_rig.setup()
    claude_rig.setup("--project", claude_rig.project)  # A second scope must not double the events.
    done = claude_rig.run(PROMPT, *work(claude_rig))
    assert (done.returncode, done.stderr) == (0, "")
    claude_rig.hooks_done()
    assert sorted(record["event"]["hook_event_name"] for record in spooled(home)) == sorted(
        ["SessionStart", "UserPromptSubmit", "PostToolUseFailure", "Stop", "SessionEnd"]
        + ["PreToolUse"] * 5
        + ["PostToolUse"] * 4
    )
    assert holding("canary", home.data, launcher.folder()) == []
    assert "runglass" not in json.dumps(claude_rig.model.requests).replace(str(home.data.parent), "")

    assert tokens(cli, claude_rig) == claude_rig.model.billed()
    [run] = report(cli, "runs")["runs"]
    assert (run["state"], run["category"], run["tool_calls"]) == ("finished", "fix", 5)
    assert abs(run["cost_usd"] - json.loads(done.stdout)["total_cost_usd"]) < 1e-6
    assert holding("canary", home.data, launcher.folder()) == []


def test_with_prompts_the_prompt_is_kept_masked_and_nothing_else_is(claude_rig, cli, home):
    claude_rig.setup("--prompts")
    claude_rig.run(PROMPT, *work(claude_rig))
    claude_rig.hooks_done()
    for _ in ("in the spool", "in the store"):
        assert holding("Fix the greeting canary-prompt with [secret]", home.data)
        files = [path.read_bytes() for path in home.data.rglob("*") if path.is_file()]
        assert not [file for file in files if b"canary" in file.replace(b"canary-prompt", b"")]
        cli("import")


def test_paths_with_spaces_quotes_and_accents_work_throughout(tmp_path, cli, monkeypatch):
    odd = tmp_path / "Zoë O'Neil $x 日本"
    odd.mkdir()
    for name, folder in {"HOME": "", "RUNGLASS_HOME": "my données", "CLAUDE_CONFIG_DIR": "clàude"}.items():
        monkeypatch.setenv(name, str(odd / folder))
    rig = Claude(odd)
    with closing(rig.model):
        cli("setup", "--no-prompts")
        home = Home.find()
        with edit_config(home) as config:
            config["collector"] = {"port": 0}
        rig.setup("--project", rig.project, "--statusline")
        write = ("Write", {"file_path": str(rig.project / "résumé final.txt"), "content": "a\n"})
        assert rig.run("Write it", {"tools": [write]}, {"text": "Done."}).stderr == ""
        rig.hooks_done()
    until(lambda: control.running(home))
    assert tokens(cli, rig) == rig.model.billed()
    assert "résumé final.txt" in cli("files").stdout
    cli("doctor")
    assert "Stopped the collector" in cli("remove", "--all").stdout


def test_a_failure_as_the_client_exits_is_not_lost(claude_rig, cli, home):
    claude_rig.setup()
    claude_rig.run("Go wrong", {"status": 400, "text": "canary-failure"})
    claude_rig.hooks_done()
    assert "SessionEnd" in [record["event"]["hook_event_name"] for record in spooled(home)]
    assert [run["state"] for run in report(cli, "runs")["runs"]] == ["failed"]
    assert holding("canary", home.data) == []


def test_telemetry_alone_gives_the_true_tokens(claude_rig, cli, home):
    home.config_file.write_text(f"[collector]\nport = {free_port()}\n")
    claude_rig.setup("--otel")
    control.start(home)
    claude_rig.run(PROMPT, *work(claude_rig), options=["--no-session-persistence"])
    assert not list(Path(claude_rig.config).glob("projects/*/*.jsonl"))
    until(lambda: tokens(cli, claude_rig) == claude_rig.model.billed())
    assert holding("canary", home.data) == []


def test_at_the_terminal_hooks_show_no_dialog_and_the_status_line_is_added(claude_rig, cli):
    file = claude_rig.config / "settings.json"
    theirs = {"statusLine": {"type": "command", "command": "echo my own line"}}
    file.write_text(json.dumps(json.loads(file.read_text()) | theirs))
    claude_rig.setup("--statusline")
    assert "Interrupt" in json.loads(file.read_text())["hooks"]
    with claude_rig.terminal() as terminal:
        terminal.say("Explain it", {"text": "It greets."})
        terminal.wait_for("It greets.")
        terminal.wait_for("my own line")
        until(lambda: "$" in terminal.screen().partition("my own line")[2], terminal.screen)
        # The spinner says "running stop hook" for the instant in which the client starts one.
        until(lambda: "esc to interrupt" not in terminal.screen(), terminal.screen)
        assert "hook" not in terminal.screen().replace(str(claude_rig.project), "").lower()
        terminal.exit()
    claude_rig.hooks_done()
    assert tokens(cli, claude_rig) == claude_rig.model.billed()
