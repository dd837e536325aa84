"""What the tests of `setup`, `remove` and `doctor` share."""

import json
import subprocess

from click.testing import CliRunner

from runglass.cli.main import cli as commands

THEIRS = """{
    "env": {"ANTHROPIC_API_KEY": "their-credential"},
    "hooks": {
        "Stop": [{"matcher": "", "hooks": [{"type": "command", "command": "say done"}]}],
        "PreCompact": []
    },
    "statusLine": {"type": "command", "command": "printf 'it'\\\\''s %s' \\"$(cut -c1-6)\\"", "padding": 1}
}"""


def run(*arguments, code=0):
    """In this process, which is quicker than the `cli` fixture."""
    result = CliRunner().invoke(commands, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def loaded(file):
    return json.loads(file.read_text("utf-8-sig"))


def git(project, *arguments):
    return subprocess.run(["git", *arguments], cwd=project, capture_output=True, text=True, check=True).stdout


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
