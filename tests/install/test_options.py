"""`setup --statusline` and `--otel` beside the user's own status line and telemetry."""

import json
import subprocess

import pytest

from runglass.install import launcher
from tests.support.settings_files import THEIRS, loaded, run


def status_line(file):
    command = loaded(file)["statusLine"]["command"]
    return subprocess.run(
        command, shell=True, input='{"session_id": "s"}', capture_output=True, text=True, check=True
    ).stdout


def test_the_users_status_line_is_kept_and_outlives_ours(settings):
    settings.write_text(THEIRS)
    run("setup", "--statusline")
    (launcher.folder() / "statusline").write_text("cut -c1-3")
    assert (status_line(settings), loaded(settings)["statusLine"]["padding"]) == ('it\'s {"sess\n{"s\n', 1)
    launcher.uninstall()
    assert status_line(settings) == "it's {\"sess\n"


def test_a_local_status_line_keeps_the_global_one_that_it_hides(settings, project):
    settings.write_text(THEIRS)
    run("setup", "--project", project, "--statusline")
    assert status_line(project / ".claude" / "settings.local.json").startswith("it's")
    run("remove", "--project", project)
    assert not (project / ".claude").exists()


@pytest.mark.parametrize(
    "theirs",
    [
        {"env": {"OTEL_EXPORTER_OTLP_ENDPOINT": "https://example.com"}},
        {"env": {"OTEL_LOGS_EXPORTER": "console"}},
        {"env": {"CLAUDE_CODE_ENABLE_TELEMETRY": "0"}},
        {"otelHeadersHelper": "/bin/headers"},
    ],
)
def test_the_users_own_telemetry_is_never_replaced(settings, theirs):
    settings.write_text(json.dumps(theirs))
    assert "--otel was left out" in run("setup", "--otel")
    assert {key: value for key, value in loaded(settings).items() if key != "hooks"} == theirs


def test_an_exporter_in_the_environment_counts_too(settings, monkeypatch):
    monkeypatch.setenv("OTEL_METRICS_EXPORTER", "otlp")
    assert "OTEL_METRICS_EXPORTER" in run("setup", "--otel")
    assert "env" not in loaded(settings)
