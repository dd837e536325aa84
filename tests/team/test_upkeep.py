"""The team's own prices, its budgets, retention and deleting a member."""

import shutil
from itertools import count

import pytest

from runglass import clock, limits
from runglass.errors import UserError
from runglass.live import learning
from runglass.store import members, upkeep
from runglass.team import repricing, wire
from runglass.team.environment import REPRICING
from tests.support.team import MODEL, REQUEST_USD, lines, work

ADA, GRACE, ADMIN = "ada@example.com", "grace@example.com", "admin@example.com"
DAY = 86_400_000
# Each request of `work` then costs a dollar.
DEAR = f'[prices."{MODEL}"]\ninput = 1000\noutput = 0\n'


def test_new_prices_mend_the_past_and_pages_say_so_meanwhile(any_server):
    server, admin = any_server, any_server.browser(ADMIN, admin=True)
    server.send(ADA, work("s1", requests=2))
    server.keep_up()
    assert server.totals().cost_usd == pytest.approx(2 * REQUEST_USD)
    server.configure(DEAR)
    server.upkeep.watch(clock.now())
    assert REPRICING in admin.get("/team").text
    server.keep_up()
    assert server.totals().cost_usd == 2
    assert REPRICING not in admin.get("/team").text


def test_while_processes_differ_the_prices_of_the_latest_one_win(make_server, database_url):
    old, new = make_server(database_url), make_server(database_url, config=DEAR)
    for each in (old, new):
        each.keep_up()
    for n, each in enumerate((old, new, old)):
        each.send(ADA, work(f"s{n}"))
    for each in (old, new, old):
        each.keep_up()
    assert (new.totals().cost_usd, members.outdated(new.db)) == (3, [])
    # The newer one is taken away again.
    old.keep_up(clock.now() + limits.LEASE_S * 1000)
    assert old.totals().cost_usd == pytest.approx(3 * REQUEST_USD)


@pytest.mark.parametrize(
    "wrong",
    [
        "[budgets]\nmonht = 5",
        f'[prices."{MODEL}"]\ninput = "x"',
        'timezone = "Mars"',
        "[[reporters]]\nuse = 1",
    ],
)
def test_a_mistake_in_the_config_stops_a_start_and_changes_nothing_later(make_server, wrong):
    with pytest.raises(UserError):
        make_server(config=wrong)
    server = make_server(config=DEAR)
    server.configure(wrong)
    server.send(ADA, work("s1"))
    assert server.totals().cost_usd == 1
    assert "keeps its earlier settings" in server.browser(ADMIN, admin=True).get("/team").text


def test_a_model_without_a_price_is_not_shown_as_free(server):
    server.send(ADA, work("s1", model="in-house"))
    text = server.browser(ADA).get("/team").text
    assert "No price for in-house" in text and "$0.00" not in text


def test_each_alert_is_delivered_once_for_all_processes_even_after_an_outage(
    make_server, database_url, receiver
):
    config = f"{DEAR}[budgets]\nmonth = 10\nrun = 5\n"
    config += f'[[reporters]]\nuse = "webhook"\nurl = "{receiver.url}"\nevents = ["budget.*"]'
    servers = [make_server(database_url, config=config) for _ in range(2)]

    def told():
        for server in servers * 2:
            server.keep_up()
        return sorted(
            (e["hook_event_name"], e["period"], e["spent_usd"], e.get("member", ""))
            for e in receiver.events()
        )

    servers[0].send(ADA, work("s1", requests=3))
    servers[1].send(GRACE, work("s2", requests=3))
    assert told() == []
    receiver.answer = lambda body: 503
    servers[0].send(ADA, work("s3", requests=2))
    assert told() == []
    assert "Not delivered to webhook" in servers[1].browser(ADMIN, admin=True).get("/team").text
    receiver.answer = lambda body: 200
    assert told() == [("budget.warning", "month", 8, "")]
    servers[1].send(GRACE, work("s4", requests=6, ends=False))
    assert told() == [
        ("budget.exceeded", "month", 14, ""),
        ("budget.exceeded", "run", 6, GRACE),
        ("budget.warning", "month", 8, ""),
    ]
    page = servers[0].browser(ADA).get("/team").text
    assert "Over a budget of $10.00" in page and GRACE not in page


@pytest.mark.parametrize("fault", ["time.sleep(600)", "os._exit(3)"])
def test_a_reporter_that_hangs_or_exits_gets_its_alert_once_it_is_mended(make_server, caplog, fault):
    entry = 'use = "mine.py:report"\nevents = ["budget.*"]\ntimeout = 0.1'
    server = make_server(config=f"[budgets]\nrun = 0.001\n[[reporters]]\n{entry}")
    source = server.home.data / "mine.py"
    source.write_text(f"import os, time\ndef report(event, options): {fault}")
    server.send(ADA, work("s1"))
    server.keep_up()
    assert "Reporter mine did not take an alert: It " in caplog.text
    source.write_text("def report(event, options): open('told', 'a').write(event['member'])")
    server.keep_up()
    assert (server.home.data / "told").read_text() == ADA


def test_retention_deletes_what_is_too_old_and_it_does_not_come_back(make_server, database_url):
    server, now = make_server(database_url, config="retention_days = 30"), clock.now()
    old = work("old", "github.com/acme/bygone", now - 40 * DAY)
    server.send(ADA, old, work("long", at=now - 35 * DAY), work("long", at=now - DAY), work("new"))
    server.keep_up()
    assert server.totals().requests == 2
    assert "bygone" not in server.dump()
    server.keep_up(now + 29 * DAY + DAY // 2)
    assert server.totals().requests == 1


def test_a_retention_that_is_raised_goes_on_being_applied(make_server, database_url):
    server, now = make_server(database_url, config="retention_days = 30"), clock.now()
    server.keep_up()
    server.configure("retention_days = 300")
    server.send(ADA, work("old", at=now - 400 * DAY), work("kept", at=now - 200 * DAY))
    server.keep_up()
    assert [facts.session.id for facts in server.facts()] == ["kept"]


def test_a_config_that_keeps_its_date_or_cannot_be_read_is_noticed(server):
    file, terms = server.home.config_file, server.team.terms
    draft = file.with_name("draft")
    draft.write_text("retention_days = 7")
    shutil.copystat(file, draft)  # As `cp -p` and `rsync` do.
    draft.replace(file)
    assert terms.current().config.retention_days == 7
    file.unlink()
    file.mkdir()
    assert terms.current().config.retention_days == 7
    assert "config.toml cannot be read" in terms.problem


def test_removing_ends_access_at_once_and_deleting_leaves_no_trace(make_server, database_url):
    server = make_server(database_url, config="[budgets]\nrun = 0.001")
    browser, sender, admin = server.browser(GRACE), server.sender(GRACE), server.browser(ADMIN, admin=True)
    server.send(ADA, work("s1"))
    server.send(
        GRACE, work("of-grace", "github.com/acme/grace", branch="grace", text="grace", requests=2, ends=False)
    )
    server.send(GRACE, wire.Record(forget=wire.Forget(["grace-regrets"])))
    server.keep_up()
    assert admin.get("/").status_code == 200  # The forecast learns.
    here = f"/members/{members.by_email(server.db, GRACE).id}"
    admin.post(f"{here}/remove")
    assert (
        browser.get("/").status_code == sender.post(wire.INGEST, content=lines(work("s3"))).status_code == 401
    )
    assert admin.post(f"{here}/delete", data={"email": ADA}).status_code == 400
    assert server.totals().requests == 3
    admin.post(f"{here}/delete", data={"email": GRACE})
    assert server.totals().requests == 1
    assert "grace" not in server.dump()


def test_repricing_that_is_cut_short_or_crossed_is_not_taken_for_done(make_server, database_url):
    old, new = make_server(database_url), make_server(database_url, config=DEAR)
    old.send(ADA, work("s1"), work("s2"))
    new.upkeep.watch(clock.now())
    terms, turns = new.team.terms.current(), count()
    repricing.reprice(new.db, terms, lambda: next(turns) < 2)
    assert members.outdated(new.db) != []
    # The process with the old prices takes an upload while the other is at work.
    repricing.reprice(new.db, terms, lambda: bool(old.send(ADA, work(f"s{next(turns)}"))))
    assert members.outdated(new.db) != []
    new.keep_up()
    assert (new.totals().cost_usd, members.outdated(new.db)) == (new.totals().requests, [])


def test_an_alert_goes_with_its_forgotten_session(make_server, database_url):
    server = make_server(database_url, config="[budgets]\nrun = 0.001")
    server.send(ADA, work("regret", "github.com/acme/regret"), work("kept"))
    server.keep_up()
    server.send(ADA, wire.Record(forget=wire.Forget(["regret"])))
    assert [alert.event["session_id"] for alert in upkeep.latest_alerts(server.db, None, 9)] == ["kept"]
    assert "regret" not in server.dump()


def test_forecasts_are_learnt_before_anyone_looks(any_server):
    any_server.send(ADA, work("ended", at=clock.now() - 60_000, requests=3), work("going", ends=False))
    any_server.keep_up()
    ada = members.by_email(any_server.db, ADA).id
    assert learning.learner(any_server.db, ada, catch_up=False).stamp == learning.stamp(any_server.db, ada)
