"""`login`, `setup`'s questions and `team`, as a user meets them."""

import json
import socket
import subprocess

import pytest
from click.testing import CliRunner

from runglass import limits
from runglass.cli.main import cli
from runglass.config import load_config
from runglass.errors import UserError
from runglass.team import devices, joining, logins, membership
from tests.support.needs import program
from tests.support.team import WORK, work

ADA = "ada@example.com"


def run(*arguments, code=0, **options):
    done = CliRunner().invoke(cli, arguments, catch_exceptions=False, **options)
    assert done.exit_code == code, done.output
    return done


@pytest.fixture
def laptop(server, machine):
    return machine("prompts = true").log_in(server.url, server.token(ADA))


def choose(laptop, scope="global", folder=None, share=(), answers=None, **options):
    """Returns the `[team]` table afterwards. Every answer must be asked for."""
    ask = None if answers is None else lambda question, default: answers.pop(0) or default
    joining.choose_sharing(laptop.home, scope, folder, share, options.pop("backfill", False), ask, **options)
    assert not answers
    return load_config(laptop.home).team


def test_the_global_scope_shares_only_what_is_named(laptop):
    assert choose(laptop).share == choose(laptop, answers=[""]).share == []
    assert choose(laptop, share=["*"], dry_run=True).share == []
    team = choose(laptop, answers=["github.com/acme/*, git@gitlab.com:acme/lab.git", ""])
    assert (team.share, team.prompts) == (["github.com/acme/*", "gitlab.com/acme/lab"], False)
    team = choose(laptop, share=["github.com/acme/*"], answers=["y"])
    assert (len(team.share), team.prompts) == (2, True)


def test_a_projects_scope_shares_that_repository_if_the_user_agrees(laptop, tmp_path):
    for command in (["init", "-q"], ["remote", "add", "origin", f"https://me:secret@{WORK}.git"]):
        subprocess.run([program("git"), *command], check=True)
    assert choose(laptop, "local", tmp_path, answers=["n"]).share == []
    assert choose(laptop, "project", tmp_path).share == [WORK]


def test_a_project_without_a_remote_is_shared_by_its_folder_and_the_home_is_no_project(laptop, tmp_path):
    folder = tmp_path / "api"
    folder.mkdir()
    assert choose(laptop, "local", folder).share == [str(folder)]
    with pytest.raises(UserError, match="all of your work"):
        choose(laptop, "local", tmp_path / "home")


def test_sharing_needs_a_login(home):
    assert joining.choose_sharing(home, "global", None, [], False, None) == []
    with pytest.raises(UserError, match="not logged in"):
        joining.choose_sharing(home, "global", None, ["*"], False, None)


@pytest.mark.parametrize("saved", ["{}\n", "\ufeff{}\r\n", "\n {} \n\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_token_is_read_however_its_file_was_saved(server, home, saved, encoding):
    token = server.token(ADA)
    content = saved.format(token).removeprefix("\ufeff" * (encoding == "utf-16")).encode(encoding)
    assert token not in run("login", server.url, "--token", "-", input=content).output
    assert membership.load_login(home).token == token


def test_a_login_that_cannot_work_says_why_and_keeps_nothing(server, home, closed_receiver):
    for url, token, typed, words in (
        (server.url, "-", "", "no token on stdin"),
        (server.url, "-", "two words", "not a token"),
        (server.url, "-", "rgt_wrong", "does not accept this token"),
        (server.url, "rgt_in_the_open", "", "others can read"),
        (closed_receiver.url, "-", "rgt_any", "cannot be reached"),
    ):
        assert words in run("login", url, "--token", token, input=typed, code=1).stderr
    assert membership.load_login(home) is None


def test_a_login_that_is_declined_ends_with_that(server, home, monkeypatch):
    monkeypatch.setattr(limits, "LOGIN_POLL_S", 1)
    ada = server.member(ADA)
    with pytest.raises(UserError, match="declined"):
        logins.log_in(
            home, server.url, None, lambda code: devices.answer(server.db, ada, code.user_code, False, 0)
        )


def test_administration_from_the_command_line(any_server, monkeypatch):
    monkeypatch.setenv("RUNGLASS_DATABASE_URL", any_server.database_url)
    monkeypatch.setenv("RUNGLASS_URL", "runglass.example.com")
    assert run("team", "init", ADA).stdout.startswith("https://runglass.example.com/join/")
    link = run("team", "invite", "grace@example.com").stdout.strip()
    assert (
        "grace@example.com" in any_server.client().get(link.removeprefix("https://runglass.example.com")).text
    )
    [token] = run("team", "token", "ci@example.com").output.splitlines()
    assert (
        any_server.client()
        .get("/api/ingest/welcome", headers={"authorization": f"Bearer {token}"})
        .is_success
    )
    any_server.send("ci@example.com", work("s1", requests=200))
    any_server.send(ADA, work("s2", project="=HYPERLINK(1)"))
    assert "ci@example.com" in run("team", "usage").stdout
    assert "\n=" not in run("team", "usage", "--by", "project", "--csv").stdout
    assert (
        json.loads(run("team", "usage", "--member", "CI@example.com", "--json").stdout)["totals"]["cost_usd"]
        == 0.9
    )
    assert "only admin" in run("team", "remove", ADA, code=1).stderr
    run("team", "remove", "ci@example.com", "--delete-data", input="n\n", code=1)
    assert any_server.totals().requests == 201
    run("team", "remove", "ci@example.com", "--delete-data", "--yes")
    listed = json.loads(run("team", "members", "--json").stdout)["members"]
    assert [(each["email"], each["standing"]) for each in listed] == [
        (ADA, "reporting"),
        ("grace@example.com", "invited"),
    ]
    assert "not in the team" in run("team", "reset", "ci@example.com", code=1).stderr


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in run("serve", "--port", str(taken.getsockname()[1]), code=1).stderr


def test_a_command_run_in_the_wrong_place_makes_no_team(home):
    for command in (["invite", ADA], ["members"], ["usage"], ["remove", ADA]):
        assert "There is no team in" in run("team", *command, code=1).stderr
    assert not (home.data / "team.db").exists()
    run("team", "init", ADA)
    assert "No such usage has been sent" in run("team", "usage").stdout
