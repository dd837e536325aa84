"""What a member's machine sends, and what it keeps to itself."""

import json
import stat

import pytest
import zstandard
from msgspec.structs import replace

from runglass import clock, limits
from runglass.config import edit_config, load_config, policy_of
from runglass.errors import UserError
from runglass.facts.model import Client, ModelTotal, Total
from runglass.facts.refusal import Refusal
from runglass.ledger.forget import forget
from runglass.pricing.table import bundled
from runglass.store import members, outbox, settings, shared, tokens
from runglass.store.database import LOCAL
from runglass.team import accounts, joining, logins, upload, wire
from runglass.team.preview import preview
from tests.support.team import HOME, MODEL, WORK, work
from tests.support.waiting import until

ADA, GRACE = "ada@example.com", "grace@example.com"
DAY = 86_400_000


@pytest.fixture
def laptop(server, machine):
    return machine("prompts = true").log_in(server.url, server.token(ADA))


@pytest.fixture
def tap(server, receiver):
    """Stands between a machine and the server as a proxy does. `tap.rule(body)` may answer instead."""
    sender = server.sender(ADA)

    def answer(body):
        if instead := receiver.rule(zstandard.decompress(body)):
            return instead
        return 200, {}, sender.post(wire.INGEST, content=body, headers={"content-encoding": "zstd"}).content

    receiver.answer, receiver.rule = answer, lambda text: None
    return receiver


@pytest.fixture
def tapped(laptop, tap):
    return laptop.point_at(tap.url)


def sent(tap):
    return b"".join(zstandard.decompress(post.body) for post in tap.posts if post.status == 200)


def ids(server):
    return sorted(facts.session.id for facts in server.facts())


def test_logging_in_alone_sends_nothing_and_keeps_the_token_private(tapped, tap):
    tapped.record(work("s1", ends=False))
    assert tapped.flush()
    tapped.beat()
    assert tap.posts == []
    assert stat.S_IMODE((tapped.home.data / "team.json").stat().st_mode) == 0o600
    assert "rgt_" not in tapped.home.config_file.read_text()


def test_only_shared_projects_are_sent_and_only_from_then_on(server, laptop):
    before = clock.now() - 1000
    laptop.record(work("earlier", at=before), work("going", at=before)).share("GitHub.com/Acme/*")
    # History that is imported later is still the past.
    laptop.record(
        work("imported", at=before - DAY),
        work("going"),
        work("new"),
        work("personal", HOME),
        work("bare", None),
    )
    assert laptop.flush()
    assert (ids(server), server.totals().requests) == (["going", "new"], 2)
    assert min(facts.session.at for facts in server.facts()) > before


def test_backfill_sends_the_past_of_the_named_projects_only(server, laptop):
    old = clock.now() - 40 * DAY
    laptop.record(work("shop", at=old), work("lab", "github.com/acme/lab", old), work("personal", HOME, old))
    assert laptop.share("github.com/acme/lab").flush()
    assert laptop.share(WORK, backfill=True).flush()
    assert ids(server) == ["shop"]


def test_a_sessions_own_total_is_sent_only_if_all_that_it_counts_is_shared(server, laptop):
    def with_total(facts, tokens):
        return replace(
            facts, totals=[Total(f"total:{facts.session.id}", facts.horizon, (ModelTotal(MODEL, tokens),))]
        )

    laptop.record(work("going", at=clock.now() - DAY, requests=5)).share(WORK)
    fork = work("fork")
    fork.session.parent = "going"
    laptop.record(with_total(work("going"), 6000), with_total(work("new"), 1500), with_total(fork, 7000))
    assert laptop.flush()
    assert [facts.session.id for facts in server.facts() if facts.totals] == ["new"]
    assert server.totals().input == 1000 + 1500 + 1000


def test_facts_from_before_a_sessions_project_was_known_are_not_lost(server, laptop):
    at = laptop.share(WORK) and clock.now()
    assert laptop.record(work("s1", None, at)).flush()
    assert laptop.record(work("s1", WORK, at + 10)).flush()
    assert server.totals().requests == 2


def test_prompts_go_only_by_a_choice_of_their_own_and_from_then_on(server, laptop):
    assert laptop.share(WORK).record(work("s1", text="first secret")).flush()
    laptop.record(work("s2", text="second secret"))
    at = clock.now()
    until(lambda: clock.now() > at + 5)
    assert laptop.share(prompts=True).record(work("s3", text="for the team")).flush()
    assert "for the team" in server.dump()
    assert "secret" not in server.dump()


def test_nothing_about_the_machine_is_sent(tapped, tap):
    facts = tapped.share(WORK) and work("s1")
    facts.session = replace(
        facts.session, client=Client(1, 4242, "then", "host", "pts/3"), matches=("#pattern",)
    )
    assert tapped.record(facts).flush()
    [record] = map(json.loads, sent(tap).splitlines())
    assert set(record["facts"]["session"]) == {"agent", "id", "at", "project"}


def test_minimal_privacy_hashes_even_older_history_with_the_teams_key(server, machine):
    for email in (ADA, GRACE):
        laptop = machine().record(work(email, at=clock.now() - DAY, branch="merger", text="words"))
        laptop.log_in(server.url, server.token(email))
        with edit_config(laptop.home) as document:
            document["privacy"] = "minimal"
        assert laptop.share(WORK, backfill=True, prompts=True).flush()
    hashed = policy_of(laptop.home, load_config(laptop.home)).name(WORK)
    assert [facts.session.project for facts in server.facts()] == [hashed, hashed]
    assert [name for name in ("acme", "merger", "till.py", "words'") if name in server.dump()] == []


def test_an_edit_of_the_config_by_hand_counts_from_when_it_was_saved(server, laptop):
    def choose(*patterns):
        with edit_config(laptop.home) as document:
            document["team"] = {"share": list(patterns)}

    laptop.record(work("before", at=clock.now() - 1000))
    choose(WORK)
    assert laptop.record(work("after")).flush()
    laptop.record(work("waiting"))
    choose()
    assert laptop.flush()
    assert ids(server) == ["after"]


def test_an_excluded_project_is_not_backfilled(server, machine):
    laptop = machine(f'exclude = ["{HOME}"]').record(work("work"), work("personal", HOME))
    assert laptop.log_in(server.url, server.token(ADA)).share("*", backfill=True).flush()
    assert ids(server) == ["work"]


def test_what_is_printed_is_what_is_sent(tapped, tap):
    def printed(pending, *patterns):
        return b"".join(preview(tapped.db, tapped.home, load_config(tapped.home), pending, patterns))

    tapped.record(work("old", at=clock.now() - DAY, requests=600), work("personal", HOME))
    expected = printed(False, WORK)
    assert printed(False) == printed(True) == b""
    tapped.share(WORK, backfill=True)
    assert printed(True) == expected
    assert tapped.flush()
    assert (sent(tap), printed(False), printed(True)) == (expected, expected, b"")


def test_a_session_seen_from_two_machines_counts_once(any_server, machine):
    facts = work("s1", requests=4)
    for _ in range(2):
        laptop = machine().log_in(any_server.url, any_server.token(ADA))
        assert laptop.record(facts).share(WORK, backfill=True).flush()
    assert any_server.totals().requests == 4


def test_weeks_offline_are_caught_up_in_bounded_batches(server, tapped, tap, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BATCH_FACTS", 1000)
    tapped.share(WORK, backfill=True)
    tapped.record(*(work(f"s{day}", at=clock.now() - day * DAY, requests=40) for day in range(1, 31)))
    tap.rule = lambda text: (200, {}, b"<html>Welcome to the hotel's network</html>")
    assert not tapped.flush(0.3)
    assert "does not answer as a runglass team server" in until(
        lambda: not tapped.flush(0.3) and outbox.cursor(tapped.db, upload.NAME).error
    )
    tap.rule = lambda text: None
    tap.posts.clear()
    assert tapped.flush()
    assert (server.totals().requests, len(tap.posts)) == (1200, 3)


def test_a_413_halves_the_batch_until_it_passes(server, tapped, tap):
    tap.rule = lambda text: len(text) > 3000 and 413
    assert tapped.share(WORK).record(work("s1", requests=40), work("s2")).flush()
    assert server.totals().requests == 41


def test_a_proxy_that_refuses_everything_as_too_large_loses_nothing(server, tapped, tap):
    tap.rule = lambda text: 413
    tapped.share(WORK).record(work("s1"))
    assert "Raise its proxy's limit" in until(
        lambda: not tapped.flush(0.3) and outbox.cursor(tapped.db, upload.NAME).error
    )
    tap.rule = lambda text: None
    assert tapped.flush()
    assert server.totals().requests == 1


def test_a_429_is_obeyed_also_by_the_next_process(tapped, tap):
    tap.rule = lambda text: (429, {"retry-after": 600}, b"")
    tapped.share(WORK).record(work("s1"))
    assert not tapped.flush()
    assert not tapped.flush()
    assert len(tap.posts) == 1


def test_records_that_the_server_refuses_are_counted_and_block_nothing(server, laptop):
    odd = laptop.share(WORK) and work("odd", model="m" * 5000)
    assert laptop.record(odd, work("s2")).flush()
    assert (server.totals().requests, settings.counts(laptop.db)[upload.REJECTED]) == (1, 1)


def test_after_a_revocation_a_new_login_sends_what_waited(server, laptop):
    laptop.share(WORK).record(work("s1"))
    tokens.revoke_all(server.db, members.by_email(server.db, ADA).id, clock.now())
    assert not laptop.flush(0.3)
    [check] = joining.checks(laptop.home, load_config(laptop.home), laptop.db)
    assert not check.ok and "runglass login" in check.detail
    with pytest.raises(UserError, match="logged in as ada"):
        laptop.log_in(server.url, server.token(GRACE))
    assert laptop.log_in(server.url, server.token(ADA)).flush()
    assert ids(server) == ["s1"]
    assert joining.checks(laptop.home, load_config(laptop.home), laptop.db)[0].ok


def test_what_was_shared_with_one_team_is_not_sent_to_the_next(server, laptop, make_server, tmp_path):
    other = make_server(f"sqlite:///{tmp_path}/other.db")
    laptop.share("*").record(work("s1"))
    with pytest.raises(UserError, match="runglass logout"):
        laptop.log_in(other.url, other.token(ADA))
    logins.log_out(laptop.home)
    assert laptop.log_in(other.url, other.token(ADA)).record(work("s2")).flush()
    assert ids(server) == ids(other) == []
    # A token that was pasted in may serve other machines, so logging out leaves it valid.
    assert len(tokens.of(server.db, accounts.named(server.db, ADA).id)) == 1


def test_forgetting_reaches_the_server_and_names_nothing_that_was_never_sent(server, tapped, tap):
    tapped.share("github.com/acme/*").record(
        work("shop"), work("lab", "github.com/acme/lab"), work("personal", HOME)
    )
    assert tapped.flush()
    for project in (HOME, WORK):
        forget(tapped.db, LOCAL, Refusal(projects=(project,)), bundled())
    assert tapped.flush()
    assert (ids(server), server.totals().requests) == (["lab"], 1)
    assert b"personal" not in sent(tap) and b"diary" not in sent(tap)
    assert "acme/shop" not in server.dump()


def test_what_is_forgotten_stays_so_when_another_machine_sends_it(any_server, machine):
    facts = work("s1")
    one, two = (machine().log_in(any_server.url, any_server.token(ADA)) for _ in range(2))
    assert one.record(facts).share(WORK, backfill=True).flush()
    forget(one.db, LOCAL, Refusal(sessions=("s1",)), bundled())
    assert one.flush()
    assert two.record(facts).share(WORK, backfill=True).flush()
    assert any_server.totals().requests == 0


def test_forgetting_prompts_or_a_period_leaves_the_rest_on_the_server(server, laptop):
    now = clock.now()
    laptop.record(work("s1", at=now - 3 * DAY, text="regret"), work("s1", at=now - DAY, text="regret"))
    assert laptop.share(WORK, backfill=True, prompts=True).flush()
    assert "regret" in server.dump()
    forget(laptop.db, LOCAL, Refusal(until=now, prompts_only=True), bundled())
    forget(laptop.db, LOCAL, Refusal(until=now - 2 * DAY), bundled())
    assert laptop.flush()
    assert ("regret" in server.dump(), server.totals().requests) == (False, 1)


def test_a_silent_machines_runs_become_unknown_until_it_is_heard_again(server, laptop, monkeypatch):
    admin, real = server.browser(GRACE, admin=True), clock.now

    def states():
        board = admin.get("/api/v1/now").json()
        listed = [run["state"] for run in admin.get("/api/v1/runs").json()["runs"]]
        assert [card["run"]["state"] for card in board["cards"] + board["ended"]] == listed
        return listed

    assert laptop.share(WORK).record(work("s1", ends=False), work("personal", HOME, ends=False)).flush()
    assert states() == ["running"]
    monkeypatch.setattr(clock, "now", lambda: real() + (limits.SILENT_AFTER_S + 1) * 1000)
    assert states() == ["unknown"]
    laptop.beat()
    assert states() == ["running"]


def test_forgetting_a_project_reaches_what_retention_has_deleted_here_and_leaves_no_id(server, laptop):
    now = clock.now()
    laptop.record(work("bygone", at=now - 9 * DAY), work("lab", "github.com/acme/lab"))
    assert laptop.share("*", backfill=True).flush()
    forget(laptop.db, LOCAL, Refusal(until=now - DAY), bundled(), tell_team=False)
    assert laptop.flush() and server.totals().requests == 2
    forget(laptop.db, LOCAL, Refusal(projects=(WORK,)), bundled())
    assert laptop.flush()
    assert ids(server) == ["lab"]
    assert shared.session_ids(laptop.db, server.url) == {"lab"}
