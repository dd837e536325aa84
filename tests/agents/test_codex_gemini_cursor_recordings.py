"""Every recording of Codex, Gemini CLI and Cursor gives its outcomes and its tokens."""

import json
import os
from collections import Counter
from pathlib import Path

import pytest
import zstandard
from click.testing import CliRunner

from runglass.cli.main import cli
from runglass.facts.model import BUCKETS
from tests.support.agent_logs import RECORDINGS, install_logs, logs_of, recordings, replay, report, rows

# Billed responses that the client writes to no log: titles, routing, compression and an empty first attempt.
UNLOGGED = {
    "codex/ephemeral": ["resp_001"],
    "codex/interactive": ["resp_002", "resp_008"],
    "gemini/interactive": ["resp_006", "resp_007"],
    "gemini/plain": ["resp_001"],
    "gemini/retry": ["resp_001"],
}
# Without a terminal, Gemini ends the same way after an API error, Ctrl-C or a blocked prompt.
UNTOLD = ("gemini/api_error", "gemini/interrupt", "gemini/broken_hook")
STATES = {"killed": "unknown", "blocked": "cancelled"}


def true_runs(recording):
    runs = json.loads((RECORDINGS / recording / "expected.json").read_text())["runs"]
    return [run for run in runs if "subagent_of" not in run]


def state_of(recording, run):
    if recording in UNTOLD and run["outcome"] != "finished":
        return "unknown"
    return STATES.get(run["outcome"], run["outcome"])


def logged_tokens(recording):
    """The mock server's own bill, by model."""
    models = {}
    for row in rows(RECORDINGS / recording / "ledger.jsonl"):
        if row["response_id"] in UNLOGGED.get(recording, ()):
            continue
        usage = Counter(row["usage"])
        read = usage["cached_input_tokens"] + usage["cachedContentTokenCount"]
        # Client 0.130 does not log which part of the input was written to the cache.
        written = 0 if recording == "codex/legacy_fork" else usage["cache_write_input_tokens"]
        models.setdefault(row["model"], Counter()).update(
            input=usage["input_tokens"] + usage["promptTokenCount"] - read - written,
            output=usage["output_tokens"] + usage["candidatesTokenCount"] + usage["thoughtsTokenCount"],
            cache_read=read,
            cache_write_5m=written,
        )
    return {model: +tokens for model, tokens in models.items()}


def assert_tokens(recording):
    usage = report("usage", "--by", "model")
    found = {row["key"]: +Counter({bucket: row[bucket] for bucket in BUCKETS}) for row in usage["rows"]}
    assert found == logged_tokens(recording)
    assert usage["totals"]["unpriced_models"] == []


@pytest.mark.parametrize("logs_first", [False, True], ids=["live", "imported-first"])
@pytest.mark.parametrize("recording", recordings("codex", "gemini"))
def test_hooks_and_logs_together_give_each_outcome_and_token_once(home, recording, logs_first):
    install_logs(recording)
    if logs_first:
        report("runs")
    replay(home, recording)
    runs, truth = report("runs")["runs"], true_runs(recording)
    assert [run["state"] for run in runs] == [state_of(recording, run) for run in truth]
    for run, true in zip(runs, truth, strict=True):
        assert run["session_id"] == true.get("session_id", run["session_id"])
        assert (run["waiting_s"] > 2) == true.get("waited_for_approval", False)
    assert_tokens(recording)


@pytest.mark.parametrize("recording", [name for name in recordings("codex", "gemini") if logs_of(name)])
def test_history_alone_gives_the_same_outcomes_and_tokens(recording):
    install_logs(recording)
    truth = [run for run in true_runs(recording) if run["outcome"] != "blocked"]
    assert [run["state"] for run in report("runs")["runs"]] == [state_of(recording, run) for run in truth]
    assert_tokens(recording)


@pytest.mark.parametrize("recording", recordings("cursor"))
def test_cursor_hooks_give_each_outcome(home, recording):
    replay(home, recording)
    found = [(run["agent"], run["session_id"], run["state"]) for run in report("runs")["runs"]]
    assert found == [("cursor", run["session_id"], run["outcome"]) for run in true_runs(recording)]


@pytest.mark.parametrize(
    ("recording", "calls", "failures"),
    [
        ("codex/tools", 4, 0),
        ("codex/code_mode", 3, 1),
        ("codex/failing_tools", 3, 2),
        ("codex/subagent", 3, 0),
        ("gemini/tools", 6, 0),
        ("gemini/failing_tools", 3, 3),
        ("gemini/subagent", 3, 0),
        ("cursor/tools", 2, 0),
        ("cursor/error_and_abort", 2, 1),
    ],
)
def test_a_tool_call_that_both_witnesses_saw_counts_once(home, recording, calls, failures):
    install_logs(recording)
    replay(home, recording)
    runs = report("runs")["runs"]
    assert [sum(run[count] for run in runs) for count in ("tool_calls", "tool_failures")] == [calls, failures]


@pytest.mark.parametrize("recording", ["codex/tools", "codex/code_mode", "gemini/tools"])
@pytest.mark.parametrize("logs", [True, False], ids=["with-logs", "hooks-alone"])
def test_changed_files_are_listed_with_their_lines(home, recording, logs):
    if logs:
        install_logs(recording)
    replay(home, recording)
    files = {row["path"]: (row["added"], row["removed"]) for row in report("files")["files"]}
    assert files == {"app.py": (1, 1), "notes.md": (1, 0)}


def test_a_patch_that_did_not_apply_changes_no_file(home):
    install_logs("codex/failing_tools")
    replay(home, "codex/failing_tools")
    assert report("files")["files"] == []


@pytest.mark.parametrize("recording", ["cursor/headless", "cursor/error_and_abort", "codex/ephemeral"])
def test_a_run_without_token_counts_has_an_unknown_cost(home, recording):
    replay(home, recording)
    assert {run["cost_usd"] for run in report("runs")["runs"]} == {None}
    assert {session["cost_usd"] for session in report("sessions")["sessions"]} == {None}


def test_a_rollout_that_is_archived_and_then_compressed_still_counts_once(home):
    install_logs("codex/tools")
    before = report("usage")
    (live,) = Path(os.environ["CODEX_HOME"]).rglob("rollout-*")
    (archive := live.parents[4] / "archived_sessions").mkdir()
    archived = live.rename(archive / live.name)
    assert report("usage") == before
    archived.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(archived.read_bytes()))
    archived.unlink()
    assert report("usage") == before
    assert len(report("runs")["runs"]) == 1


def test_importing_a_folder_gives_each_agent_its_own_logs():
    result = CliRunner().invoke(
        cli, ["import", *(str(RECORDINGS / agent / "tools") for agent in ("codex", "gemini"))]
    )
    assert result.exit_code == 0, result.output
    assert [(run["agent"], run["state"]) for run in report("runs")["runs"]] == [
        ("codex", "finished"),
        ("gemini", "finished"),
    ]
