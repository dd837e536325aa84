"""The real Codex and Gemini clients, with the hooks that `setup` installs."""

import json
import shutil
from pathlib import Path

import pytest

from runglass.agents import protocol
from tests.rigs import codex as openai
from tests.rigs import gemini as google
from tests.support.disk import holding

CANARY = "canary7f3a"
PATCH = f"*** Begin Patch\n*** Update File: app.py\n@@\n-print('hello')\n+print('{CANARY}')\n*** End Patch\n"
REFUSAL = {"status": 400, "text": f"No {CANARY}."}


@pytest.fixture
def report(cli):
    return lambda *command: json.loads(cli(*command, "--json").stdout)


def assert_billed_exactly_and_nothing_kept(report, rig, home):
    totals, billed = report("usage")["totals"], rig.model.billed()
    assert {bucket: totals[bucket] for bucket in billed} == billed
    assert totals["cost_usd"] > 0
    assert totals["unpriced_models"] == []
    assert holding(CANARY, home.data) == []


def assert_undisturbed_without_runglass(rig, shell, home):
    shutil.rmtree(Path.home() / ".runglass")
    shutil.rmtree(home.data)
    done = rig.run("Once more", shell("touch again"), {"text": "Still here."})
    assert (done.returncode, done.stdout.strip()) == (0, "Still here.")
    assert (rig.project / "again").exists()
    assert ".runglass" not in done.stderr + json.dumps(rig.model.requests)
    assert not home.data.exists()


def test_codex_is_followed_once_trusted_and_works_on_when_we_are_gone(codex, cli, report, home):
    theirs = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}
    codex.config.with_name("hooks.json").write_text(json.dumps(theirs))
    cli("setup", "codex", "--yes")
    assert {hook["trustStatus"] for hook in codex.hooks()} == {"untrusted"}
    assert "trust" in cli("doctor", code=1).stdout
    codex.trust_hooks()
    cli("setup", "codex", "--yes")
    cli("doctor")

    plan = [{"step": CANARY, "status": "completed"}, {"step": CANARY, "status": "pending"}]
    done = codex.run(
        f"Fix {CANARY}",
        openai.function("update_plan", plan=plan),
        openai.shell(f"echo {CANARY}; exit 3"),
        openai.custom("apply_patch", PATCH),
        {"text": f"Fixed {CANARY}."},
    )
    assert (done.returncode, done.stdout.strip()) == (0, f"Fixed {CANARY}.")
    assert CANARY.encode() not in b"".join(path.read_bytes() for path in home.spool.iterdir())
    codex.run("Be refused", openai.shell("true"), REFUSAL, options=["resume", "--last"])
    live = []
    codex.run("Be slow", {"stall": True}, meanwhile=lambda: live.extend(report("runs")["runs"]))
    codex.run("Look it over", openai.shell("true"), {"text": "Fine."}, options=["review"])

    runs = report("runs")["runs"]
    assert [run["state"] for run in live] == ["finished", "failed", "running"]
    assert [run["state"] for run in runs] == ["finished", "failed", "cancelled", "finished"]
    assert [runs[0][key] for key in ("category", "tool_calls", "plan_done", "plan_total")] == ["fix", 3, 1, 2]
    assert (runs[3]["tool_calls"], runs[3]["subagents"]) == (1, 1)
    assert "12.5" in json.dumps(report("status"))
    assert_billed_exactly_and_nothing_kept(report, codex, home)
    assert_undisturbed_without_runglass(codex, openai.shell, home)


@pytest.mark.parametrize("scope", ["global", "project"])
def test_trust_is_judged_as_codex_judges_it(codex, cli, scope, tmp_path, monkeypatch):
    # Codex files its trust under a path, so the folder is reached through a link here.
    (tmp_path / "linked").symlink_to(codex.config.parent)
    codex.environment["CODEX_HOME"] = str(tmp_path / "linked")
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "linked"))
    monkeypatch.chdir(codex.project)
    cli("setup", "codex", "--yes", "--scope", scope)
    codex.trust_hooks()
    settings = protocol.settings("codex")
    file = settings.file(scope, codex.project)
    hooks = json.loads(file.read_text())
    assert settings.findings(file, hooks) == []

    hooks["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 2
    hooks["hooks"]["PreToolUse"].insert(0, {"hooks": [{"type": "command", "command": "true"}]})
    file.write_text(json.dumps(hooks))
    doubted = {hook["eventName"] for hook in codex.hooks() if hook["trustStatus"] != "trusted"}
    assert doubted == {"preToolUse", "stop"}
    (finding,) = settings.findings(file, hooks)
    assert "for PreToolUse, Stop are" in finding.problem


def test_gemini_is_followed_and_works_on_when_we_are_gone(gemini, cli, report, home):
    cli("setup", "gemini", "--yes")
    cli("doctor")

    todos = [{"description": CANARY, "status": "completed"}, {"description": CANARY, "status": "pending"}]
    done = gemini.run(
        f"Fix {CANARY}",
        google.function("write_todos", todos=todos),
        google.shell(f"echo {CANARY}; exit 3"),
        google.function(
            "replace", file_path="app.py", instruction=CANARY, old_string="hello", new_string=CANARY
        ),
        {"text": f"Fixed {CANARY}."},
    )
    assert (done.returncode, done.stdout.strip()) == (0, f"Fixed {CANARY}.")
    spooled = b"".join(path.read_bytes() for path in home.spool.iterdir())
    assert CANARY.encode() not in spooled
    assert b'"pid"' in spooled
    gemini.run("Be refused", google.shell("true"), REFUSAL, options=["--resume", "latest"])
    live = []
    gemini.run("Be slow", {"stall": True}, meanwhile=lambda: live.extend(report("runs")["runs"]))

    runs = report("runs")["runs"]
    assert [run["state"] for run in live] == ["finished", "unknown", "running"]
    assert [run["state"] for run in runs] == ["finished", "unknown", "unknown"]
    assert [runs[0][key] for key in ("category", "tool_calls", "plan_done", "plan_total")] == ["fix", 3, 1, 2]
    assert_billed_exactly_and_nothing_kept(report, gemini, home)
    assert_undisturbed_without_runglass(gemini, google.shell, home)
