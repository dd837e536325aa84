"""The manual agrees with the commands."""

import re
import subprocess
import sys

import click
import pytest

from runglass.cli.main import COMMANDS
from runglass.cli.main import cli as group
from tests.support.needs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_command_reference_is_current():
    script = ROOT / "scripts" / "command_reference.py"
    printed = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout
    assert (ROOT / "docs" / "commands.md").read_text() == printed, "Run `make reference`."


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_an_example(name):
    assert "Example" in group.get_command(click.Context(group), name).help


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_within_the_manual_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


def test_the_shell_completes_commands_and_choices(cli, monkeypatch):
    monkeypatch.setenv("_RUNGLASS_COMPLETE", "bash_complete")
    for typed, offered in {"runglass us": "usage", "runglass usage --by pr": "project"}.items():
        monkeypatch.setenv("COMP_WORDS", typed)
        monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))
        assert cli().stdout.split() == [f"plain,{offered}"]


def test_a_misspelt_command_gets_a_suggestion(cli):
    assert "'usage'" in cli("usgae", code=2).stderr
