"""`setup` and `remove`, as a user runs them."""

import json
import os
import pty
import subprocess
import sys

import pytest

from runglass import limits
from runglass.agents.claude_code.settings import EVENTS
from runglass.config import load_config
from runglass.install import launcher
from tests.support.settings_files import THEIRS, git, loaded, run, snapshot


def test_setup_installs_asynchronous_hooks_for_the_thirteen_events(settings):
    run("setup", "--yes")
    hooks = {event: hook for event, [group] in loaded(settings)["hooks"].items() for hook in group["hooks"]}
    assert {event: hook["timeout"] for event, hook in hooks.items()} == dict.fromkeys(EVENTS, 5) | {
        "SessionEnd": 30
    }
    assert len(hooks) == 13
    assert {(hook["command"], hook["async"]) for hook in hooks.values()} == {
        (launcher.hook_command("claude_code"), True)
    }


@pytest.mark.parametrize(
    ("version", "scope", "extra", "lacking"),
    [
        ("2.1.358", "local", {"Interrupt"}, set()),
        ("2.1.358", "project", set(), set()),
        ("2.1.296", "local", set(), set()),
        ("2.1.70", "local", set(), {"StopFailure"}),
        ("no idea", "local", set(), set()),
    ],
)
def test_only_events_that_the_client_knows_are_installed(client, project, version, scope, extra, lacking):
    client(version)
    run("setup", "--scope", scope, "--project", project)
    [file] = (project / ".claude").iterdir()
    assert set(loaded(file)["hooks"]) == (set(EVENTS) | extra) - lacking


@pytest.mark.parametrize("says", ["", "2.1.358"])
def test_a_client_that_hangs_on_its_version_holds_setup_up_only_so_long(
    tmp_path, settings, monkeypatch, says
):
    monkeypatch.setattr(limits, "CLIENT_VERSION_TIMEOUT_S", 2 if says else 0.1)
    (tmp_path / "bin" / "claude").write_text(f"#!/bin/sh\nprintf '{says}'\nexec /bin/sleep 600\n")
    (tmp_path / "bin" / "claude").chmod(0o700)
    assert ("did not answer within" in " ".join(run("setup").split())) == (not says)
    assert set(loaded(settings)["hooks"]) == {*EVENTS, *(["Interrupt"] if says else [])}


def test_events_that_a_raw_reporter_lists_are_installed_where_listening_is_harmless(client, settings, home):
    client("2.1.358")
    home.config_file.write_text(
        '[[reporters]]\nuse = "x"\nraw = true\nevents = ["PostToolBatch", "WorktreeCreate", "Typo"]'
    )
    run("setup")
    assert set(loaded(settings)["hooks"]) - set(EVENTS) == {"Interrupt", "PostToolBatch"}


@pytest.mark.parametrize(
    "text", [THEIRS, "\ufeff" + THEIRS.replace("\n", "\r\n") + "\r\n\r\n", "{}", '{"hooks":{}}']
)
def test_setup_keeps_all_else_and_remove_restores_every_byte(settings, text):
    settings.write_bytes(text.encode())
    before = loaded(settings)
    said = run("setup", "--statusline", "--otel")
    assert "their-credential" not in said
    assert loaded(settings)["hooks"]["Stop"][:-1] == before.get("hooks", {}).get("Stop", [])
    assert loaded(settings)["env"].items() > before.get("env", {}).items()
    [backup] = (launcher.folder() / "backups").iterdir()
    assert (backup.read_bytes(), backup.stat().st_mode & 0o777) == (text.encode(), 0o600)
    run("remove")
    assert settings.read_bytes() == text.encode()


def test_the_second_time_changes_nothing(settings, tmp_path):
    settings.write_text(THEIRS)
    run("setup", "--statusline", "--otel")
    before, written = snapshot(tmp_path), settings.stat().st_mtime_ns
    assert "needs no change" in run("setup", "--statusline", "--otel")
    assert "needs no change" in run("setup")
    assert (snapshot(tmp_path), settings.stat().st_mtime_ns) == (before, written)


def test_a_dry_run_shows_the_change_and_writes_nothing(settings, tmp_path):
    before = snapshot(tmp_path)
    assert '+    "SessionEnd": [' in run("setup", "--dry-run", "--prompts", "--otel")
    assert snapshot(tmp_path) == before


def test_the_change_is_shown_in_a_few_lines(settings):
    settings.write_text(THEIRS)
    for sign, said in (("+", run("setup", "--otel")), ("-", run("remove"))):
        assert said.count(f"{sign}   {launcher.hook_command('claude_code')}") == 1
        assert all(event in said for event in EVENTS)
        assert f'{sign} env.OTEL_LOGS_EXPORTER = "otlp"' in said
        assert "Bearer [secret]" in said
        assert "say done" not in said
        assert len(said.splitlines()) < 20


def test_it_writes_through_a_symlink_and_keeps_the_mode(settings, tmp_path):
    real = tmp_path / "dotfiles.json"
    real.write_text("{}")
    real.chmod(0o640)
    settings.symlink_to(real)
    run("setup")
    assert (settings.is_symlink(), "hooks" in loaded(real), real.stat().st_mode & 0o777) == (
        True,
        True,
        0o640,
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"a": 1\n"b": 2}', "line 3"),
        ('{"NaN": "NaN",\n"b": NaN}', "line 2, column 6: JSON has no NaN"),
        ('{"a": 1,\n}', "trailing comma"),
        ("// mine\n{}", "no comments"),
        ('{"hooks": []}', "must be an object"),
        ('{"hooks": {"Stop": 1}}', "a list"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_and_nothing_changes(settings, tmp_path, text, cause):
    settings.write_text(text)
    before = snapshot(tmp_path)
    assert cause in run("setup", "--prompts", code=1)
    assert snapshot(tmp_path) == before


def test_without_a_posix_shell_it_says_so_and_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(launcher, "SHELL", str(tmp_path / "no-shell"))
    before = snapshot(tmp_path)
    assert "POSIX shell" in run("setup", code=1)
    assert snapshot(tmp_path) == before


def test_remove_keeps_what_the_user_added_since(settings):
    run("setup")
    value = loaded(settings)
    value["hooks"]["Stop"][0]["hooks"].append({"command": "mine"})
    settings.write_text(json.dumps({**value, "model": "opus"}))
    run("remove")
    assert loaded(settings) == {"hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}, "model": "opus"}


def test_options_that_come_later_keep_what_the_user_set_in_between(settings):
    run("setup")
    theirs = {
        "env": {"CLAUDE_CODE_ENABLE_TELEMETRY": "true"},
        "statusLine": {"type": "command", "command": "date", "refreshInterval": 9},
    }
    settings.write_text(json.dumps(loaded(settings) | theirs))
    run("setup", "--statusline", "--otel")
    assert loaded(settings)["env"]["OTEL_LOGS_EXPORTER"] == "otlp"
    run("remove")
    assert loaded(settings) == theirs


def test_the_local_file_stays_out_of_git_and_leaves_no_trace(project):
    before = snapshot(project)
    run("setup", "--project", project)
    assert "hooks" in loaded(project / ".claude" / "settings.local.json")
    assert git(project, "status", "--porcelain") == ""
    run("remove", "--project", project)
    assert (snapshot(project), (project / ".claude").exists()) == (before, False)


def test_the_local_file_of_a_folder_inside_a_repository_stays_out_of_git(project):
    (project / "api [v2]").mkdir()
    run("setup", "--project", project / "api [v2]")
    assert git(project, "status", "--porcelain") == ""


def test_the_shared_file_holds_no_path_or_key(project, tmp_path):
    for option in ("--otel", "--statusline"):
        assert "--scope global" in run("setup", "--scope", "project", "--project", project, option, code=1)
    run("setup", "--scope", "project", "--project", project)
    text = (project / ".claude" / "settings.json").read_text()
    assert str(tmp_path) not in text
    assert sys.prefix not in text
    assert list(json.loads(text)) == ["hooks"]
    assert git(project, "status", "--porcelain") == "?? .claude/\n"


def test_remove_all_finds_every_scope_and_takes_the_launcher_too(settings, project):
    run("setup")
    for scope in ("local", "project"):
        run("setup", "--scope", scope, "--project", project)
    assert "Hooks remain in" in run("remove", "--project", project)
    run("remove", "--all")
    assert (settings.exists(), (project / ".claude").exists()) == (False, False)
    assert [path.name for path in launcher.folder().iterdir()] == ["backups"]


def test_the_answer_on_prompts_is_no_until_it_is_changed(home, settings):
    answers = []
    for options in ((), ("--prompts",), (), ("--no-prompts",)):
        run("setup", "--yes", *options)
        answers.append(load_config(home).prompts)
    assert answers == [False, True, True, False]
    assert load_config(home).folders == {"claude_code": [str(settings.parent)]}


@pytest.mark.parametrize(
    "text",
    ['[[reporters]]\nuse = "jsonl"\n', '[[reporters]]\r\nuse = "jsonl"', 'reporters = [{use = "jsonl"}]'],
)
def test_notifications_are_added_once_beside_other_reporters(home, text):
    home.config_file.write_text(f"# mine\n{text}")
    run("setup", "--notify")
    run("setup", "--notify")
    assert load_config(home).reporters == [{"use": "jsonl"}, {"use": "notify"}]
    assert "# mine" in home.config_file.read_text()


@pytest.mark.parametrize(
    ("typed", "installed", "prompts"),
    [("n\n", False, False), ("\n\n\n", True, False), ("y\ny\n\n", True, True)],
)
def test_at_a_terminal_it_asks_first(home, settings, typed, installed, prompts):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed.encode())
    subprocess.run(
        [sys.executable, "-m", "runglass", "setup"], stdin=terminal, capture_output=True, timeout=120
    )
    os.close(keyboard)
    os.close(terminal)
    assert (settings.exists(), load_config(home).prompts) == (installed, prompts)


def test_sharing_without_a_team_is_refused_before_anything_changes(settings):
    assert "login" in run("setup", "--share", "*", code=1)
    assert not settings.exists()
