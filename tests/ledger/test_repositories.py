"""Projects, branches and commits, from real git repositories."""

import os
import subprocess
from contextlib import closing

import pytest

from runglass import clock
from runglass.collector.intake import Intake
from runglass.collector.repositories import checkout_at, project_of, remote_name
from runglass.config import load_config
from runglass.facts.model import Observed
from runglass.store import log
from runglass.store.sqlite import open_sqlite
from tests.support.needs import program
from tests.support.story import Story

LONG_AGO = 1_700_000_000


def git(folder, *arguments, second=None):
    who = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    when = {"GIT_COMMITTER_DATE": f"{second} +0000"} if second else {}
    command = [program("git"), "-C", folder, *who, *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | when, check=True, capture_output=True, text=True
    ).stdout.strip()


def commit(folder, second):
    git(folder, "commit", "--allow-empty", "-m", "A change", second=second)
    return git(folder, "rev-parse", "HEAD")


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init", "-b", "main", "my shop")
    return tmp_path / "my shop"


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/Acme/shop.git",
        "https://me:p@ss/w#rd@github.com/acme/shop/",
        "https://github.com/acme/shop?token=secret",
        "git@github.com:acme/shop.git",
        "ssh://git@github.com:2222/acme/shop",
    ],
)
def test_every_form_of_a_remote_gives_one_name_without_credentials(url):
    assert remote_name(url) == "github.com/acme/shop"


def test_worktrees_and_subfolders_join_their_repository(repository, tmp_path):
    commit(repository, LONG_AGO)
    git(repository, "worktree", "add", tmp_path / "side")
    folders = [str(each) for each in (repository, repository / "src" / "gone", tmp_path / "side")]
    assert set(map(project_of, folders)) == {"my shop"}
    git(repository, "remote", "add", "backup", "/mnt/disk/private.git")
    assert set(map(project_of, folders)) == {"my shop"}
    git(repository, "remote", "add", "origin", "https://token@example.com/acme/shop.git")
    assert set(map(project_of, folders)) == {"example.com/acme/shop"}
    assert checkout_at(folders[2], clock.now())[0] == "side"


@pytest.mark.parametrize(
    "folder", ["/gone/shop/.claude/worktrees/brave-fox", "C:\\Users\\me\\shop", "/gone/shop/"]
)
def test_a_folder_that_is_gone_is_named_by_its_path(folder):
    assert project_of(folder) == "shop"


def test_the_commit_is_that_of_the_events_time_or_unknown(repository):
    first, second = commit(repository, LONG_AGO), commit(repository, LONG_AGO + 100)
    git(repository, "checkout", "-b", "fix/login", second=LONG_AGO + 200)
    third = commit(repository, LONG_AGO + 300)
    found = [checkout_at(str(repository), (LONG_AGO + t) * 1000) for t in (-50, 50, 100, 150, 250)]
    assert found == [(None, None), ("main", first), ("main", None), ("main", second), ("fix/login", second)]
    assert checkout_at(str(repository), clock.now()) == ("fix/login", third)


@pytest.mark.parametrize("privacy", ["standard", "minimal"])
def test_a_live_prompt_records_where_the_repository_stood(home, repository, privacy):
    head = commit(repository, LONG_AGO)
    home.config_file.write_text(f'privacy = "{privacy}"')
    with closing(open_sqlite(home.store)) as db:
        intake = Intake(home, load_config(home), db)
        stored = intake.take(Observed(Story(clock.now()).prompt(0).facts(), str(repository)))
        [seen] = [event for event in log.facts_of(db, stored).events if event.kind == "checkout"]
    kept = intake.policy.hashed if privacy == "minimal" else str
    assert [stored.session.project, seen.branch, seen.commit] == [kept(x) for x in ("my shop", "main", head)]
