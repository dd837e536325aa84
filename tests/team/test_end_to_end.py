"""Real processes: two servers on one PostgreSQL, members' commands, a browser, and the real client in CI."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest
from playwright.sync_api import expect

from runglass import clock
from runglass.store import outbox
from runglass.store.pool import connect
from runglass.team import upload, wire
from tests.support.needs import program
from tests.support.postgres import Cluster
from tests.support.team import HOME, PASSWORD, REQUEST_USD, WORK, Process, Store, lines, work
from tests.support.waiting import until

ADA, GRACE = "ada@example.com", "grace@example.com"


@pytest.fixture
def start_servers(tmp_path):
    started = []

    def start(database_url, count=2):
        started.extend(Process(tmp_path / f"server-{n}", database_url).start() for n in range(count))
        return [each.wait() for each in started]

    yield start
    for each in started:
        each.kill()


def repository(folder, remote):
    folder.mkdir(exist_ok=True)
    for command in (["init", "-q"], ["remote", "add", "origin", remote]):
        subprocess.run([program("git"), *command], cwd=folder, check=True)
    return folder


def log_in_by_browser(laptop, url, page):
    command = [sys.executable, "-m", "runglass", "login", url]
    with subprocess.Popen(command, env=laptop.environment, stdout=subprocess.PIPE, text=True) as login:
        try:
            page.goto(login.stdout.readline().split()[-1])
            expect(page.locator("main")).to_contain_text(
                re.search(r"\w{4}-\w{4}", login.stdout.readline())[0]
            )
            page.get_by_role("button", name="Approve").click()
            assert "Nothing is sent until" in login.communicate(timeout=120)[0]
        finally:
            login.kill()


def join(page, link):
    page.context.clear_cookies()
    page.goto(link)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Set the password").click()
    expect(page.get_by_text("No machine is logged in yet")).to_be_visible()


def test_two_members_join_send_and_see(postgres, start_servers, machine, cli, page, axe, tmp_path):
    one, two = start_servers(postgres.fresh_url())
    shop = repository(tmp_path / "shop", "git@github.com:acme/shop.git")
    ada, grace = machine(), machine()

    join(page, cli("team", "init", ADA, env=one.environment).stdout.strip())
    log_in_by_browser(ada, one.url, page)
    page.goto(f"{two.url}/members")
    page.get_by_label("Their email").fill(GRACE)
    page.get_by_role("button", name="Invite").click()
    join(page, page.locator("#secret").input_value())
    log_in_by_browser(grace, two.url, page)

    cli("setup", "claude", "--yes", "--share", "github.com/acme/*", env=ada.environment)
    cli("setup", "claude", "--yes", "--scope", "project", cwd=shop, env=grace.environment)
    assert [file for file in shop.rglob("*") if file.is_file() and b"rgt_" in file.read_bytes()] == []
    ada.record(work("of-ada", requests=200), work("private", HOME, requests=7))
    grace.record(work("of-grace", requests=400, ends=False), work("unshared", "github.com/acme/lab"))
    for laptop in (ada, grace):
        cli("flush", "--timeout", "120", env=laptop.environment)
    rows = json.loads(cli("team", "usage", "--json", env=two.environment).stdout)["rows"]
    assert [(row["key"], row["cost_usd"]) for row in rows] == [(GRACE, 1.8), (ADA, 0.9)]

    page.goto(f"{one.url}/team")
    expect(page.locator("#total-cost")).to_have_text("$2.70")
    expect(page.locator("#running")).to_have_text("1")
    assert ADA not in page.content()
    page.goto(f"{one.url}/account")
    assert axe(page) == []
    page.get_by_role("button", name="Sign out").click()

    page.goto(f"{two.url}/team")
    assert axe(page) == []
    page.get_by_label("Email").fill(ADA)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("group", name="Cost by member")).to_contain_text(
        re.compile(f"{GRACE}.*1.80.*{ADA}", re.S)
    )
    assert axe(page) == []
    page.goto(two.url)
    expect(page.locator("main")).to_contain_text(GRACE)
    page.goto(f"{two.url}/members")
    assert axe(page) == []
    page.get_by_role("link", name=GRACE).click()
    assert axe(page) == []
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("No machine is logged in.")).to_be_visible()
    grace.record(work("too-late"))
    assert "runglass login" in cli("flush", "--timeout", "5", env=grace.environment, code=1).stderr

    cli("logout", env=ada.environment)
    page.goto(f"{one.url}/account")
    expect(page.get_by_text("No machine is logged in yet")).to_be_visible()


def test_killed_servers_and_database_lose_and_double_nothing(postgres, start_servers, machine):
    sessions, requests = 24, 250
    with Cluster() as cluster, ThreadPoolExecutor(2) as threads:
        url = cluster.fresh_url()
        servers, laptops = start_servers(url), []
        with closing((store := Store(url)).db):
            for email, server in zip((ADA, GRACE), servers, strict=True):
                laptop = machine().log_in(server.url, store.token(email))
                laptop.record(
                    *(work(f"s{n}", at=clock.now() - 10**6, requests=requests) for n in range(sessions))
                )
                laptops.append(laptop.share(WORK, backfill=True))

        def catch_writing():
            """Returns while a batch is half written: its rows wait for a lock that the caller holds."""
            db = connect(url)
            db.run("BEGIN")
            db.run("LOCK TABLE heard")
            until(
                lambda: db.rows("SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'heard'::regclass")
            )
            return closing(db)

        with closing(connect(url)) as db:
            db.run("BEGIN")
            db.run("LOCK TABLE heard")
            flushes = [threads.submit(laptop.flush, 240) for laptop in laptops]
            until(
                lambda: (
                    len(db.rows("SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'heard'::regclass"))
                    >= 2
                )
            )
            for server in servers:
                server.kill()
        assert [outbox.cursor(laptop.db, upload.NAME).seq for laptop in laptops] == [0, 0]
        for server in servers:
            server.start()
        with closing(connect(url)) as db:
            assert db.rows("SELECT COUNT(*) FROM sessions") == [(0,)]
            until(lambda: db.rows("SELECT 1 FROM sessions"))
        with catch_writing():
            cluster.kill()
        probe = httpx.Client(base_url=servers[0].url, trust_env=False, timeout=60)
        assert [probe.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
        cluster.start()
        assert [flush.result() for flush in flushes] == [True, True]

        # What has been acknowledged is on disk.
        with closing((store := Store(url)).db):
            headers = {"authorization": f"Bearer {store.token(ADA)}"}
        until(
            lambda: (
                probe.post(wire.INGEST, content=lines(work("last", at=10**12)), headers=headers).status_code
                == 200
            )
        )
        probe.close()
        cluster.kill()
        cluster.start()
        with closing((store := Store(url)).db):
            assert (store.totals(ADA).requests, store.totals(GRACE).requests) == (
                sessions * requests + 1,
                sessions * requests,
            )
            assert store.totals(GRACE).cost_usd == pytest.approx(sessions * requests * REQUEST_USD)
            assert sum(len(facts.tools) for facts in store.facts()) == 2 * sessions * requests + 1


def test_an_answer_that_is_lost_after_the_commit_doubles_nothing(server, machine, receiver):
    laptop, sender = machine().log_in(server.url, server.token(ADA)), server.sender(ADA)
    answers = []

    def hang_up_once(body):
        answers.append(sender.post(wire.INGEST, content=body, headers={"content-encoding": "zstd"}))
        return (200, {}, answers[-1].content) if len(answers) > 1 else None

    receiver.answer = hang_up_once
    assert laptop.point_at(receiver.url).share(WORK).record(work("s1", requests=5)).flush()
    assert (len(answers), server.totals().requests) == (2, 5)


def test_a_ci_job_delivers_its_final_token_counts_with_flush(server, claude_rig, cli):
    subprocess.run(
        [program("git"), "remote", "add", "origin", f"https://{WORK}"], cwd=claude_rig.project, check=True
    )
    token = cli(
        "team",
        "token",
        "ci@example.com",
        env={**claude_rig.environment, "RUNGLASS_DATABASE_URL": server.database_url},
    )
    cli("login", server.url, "--token", "-", input=token.stdout)
    claude_rig.setup("--scope", "project")
    done = claude_rig.run("Say hello", {"text": "Hello."})
    cli("flush", "--timeout", "120")
    totals, billed = server.totals("ci@example.com"), json.loads(done.stdout)
    assert (totals.output, totals.lower_bound) == (claude_rig.model.billed()["output"], False)
    assert totals.cost_usd == pytest.approx(billed["total_cost_usd"])
    [facts] = server.facts()
    assert "session_end" in [event.kind for event in facts.events]


def test_a_restored_backup_is_made_whole_by_sending_again(postgres, make_server, machine, cli):
    url = postgres.fresh_url()
    server = make_server(url)
    laptop = (
        machine().log_in(server.url, server.token(ADA)).record(work("not shared", at=clock.now() - 10**6))
    )
    assert laptop.share(WORK).record(work("before", requests=2)).flush()
    dump = [f"{postgres.programs}/pg_dump", "--format=custom", "--schema", url.rpartition("%3D")[2], url]
    backup = subprocess.run(dump, check=True, capture_output=True).stdout
    assert laptop.record(work("after", requests=3)).flush()
    restore = [f"{postgres.programs}/pg_restore", "--clean", "--single-transaction", "--dbname", url]
    subprocess.run(restore, input=backup, check=True)
    assert server.totals().requests == 2
    cli("shared", "--again", env=laptop.environment)
    assert laptop.flush()
    assert server.totals().requests == 5
