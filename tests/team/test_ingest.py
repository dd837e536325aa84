"""What the server does with an upload."""

import gzip
import random
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from runglass import clock, limits
from runglass.facts.model import Client
from runglass.store import members, tokens
from runglass.team import accounts, batch, ingest, wire
from runglass.team.secrets import digest
from runglass.team.sharing import pieces
from tests.support.team import REQUEST_USD, lines, work

ADA, GRACE = "ada@example.com", "grace@example.com"


def test_a_batch_that_is_sent_again_counts_once(any_server):
    facts = work("s1", requests=3)
    for _ in range(2):
        assert any_server.send(ADA, facts) == {"accepted": 1, "rejected": []}
    assert any_server.totals().requests == 3
    assert any_server.totals().cost_usd == pytest.approx(3 * REQUEST_USD)


def test_pieces_that_two_machines_send_at_once_in_any_order_give_the_whole(any_server):
    facts = work("s1", requests=30)
    some = [*pieces(facts, 7), *pieces(facts, 11)]
    random.Random(1).shuffle(some)
    senders = [any_server.sender(ADA), any_server.sender(ADA)]
    with ThreadPoolExecutor(4) as threads:
        sent = threads.map(
            lambda n: senders[n % 2].post(wire.INGEST, content=lines(some[n])), range(len(some))
        )
        assert {response.status_code for response in sent} == {200}
    [kept] = any_server.facts()
    assert (kept.events, kept.tools) == (facts.events, sorted(facts.tools, key=lambda t: (t.at, t.key)))
    assert any_server.totals().requests == 30


def test_no_member_can_overwrite_or_forget_the_facts_of_another(any_server):
    facts = work("s1")
    any_server.send(ADA, facts)
    facts.requests[0].output = 999_999
    claim = msgspec.to_builtins(wire.Record(facts)) | {"member": members.by_email(any_server.db, ADA).id}
    any_server.send(GRACE, claim)
    assert (any_server.totals(ADA).output, any_server.totals(GRACE).output) == (100, 999_999)
    any_server.send(GRACE, wire.Record(forget=wire.Forget(["s1"])))
    assert (any_server.totals(ADA).output, any_server.totals(GRACE).output) == (100, 0)


def spoilt(change):
    record = msgspec.to_builtins(wire.Record(work("spoilt", requests=2)))
    change(record["facts"])
    return record


@pytest.mark.parametrize(
    ("record", "kept"),
    [
        (b"{not json", 0),
        (b"\xff\xfe", 0),
        (b"[" * 50_000, 0),
        (b"{}", 0),
        ({"forget": {"sessions": []}}, 0),
        (spoilt(lambda facts: facts.pop("session")), 0),
        (spoilt(lambda facts: facts["session"].update(project="a\0b")), 0),
        (spoilt(lambda facts: facts["requests"][0].update(output=-1)), 1),
        (spoilt(lambda facts: facts["requests"][0].update(input=10**30)), 1),
        (spoilt(lambda facts: facts["requests"][0].update(model="m" * 5000)), 1),
        (spoilt(lambda facts: facts["tools"][0]["files"][0].update(path="\0")), 2),
        (spoilt(lambda facts: facts["events"][0].update(kind="of a newer client")), 2),
    ],
    ids=lambda value: "" if not isinstance(value, int) else None,
)
def test_a_malformed_record_is_left_out_alone(record, kept):
    read = batch.read(lines(work("before"), record, work("after")))
    assert [rejection.line for rejection in read.rejected] == [2]
    assert sum(len(each.facts.requests) for _, each in read.records) == 2 + kept


def test_malformed_records_are_counted_for_the_admin_and_block_nothing(any_server):
    receipt = any_server.send(ADA, work("s1"), b"nonsense", work("s2"))
    assert receipt == {"accepted": 2, "rejected": [{"line": 2, "reason": "malformed"}]}
    assert any_server.totals().requests == 2
    ada = members.by_email(any_server.db, ADA)
    page = any_server.browser(GRACE, admin=True).get(f"/members/{ada.id}")
    assert "Malformed records from their machines: 1" in page.text


def test_a_record_that_the_database_refuses_does_not_block_the_batch(make_server, postgres, swallowed):
    server, dice = make_server(postgres.fresh_url()), random.Random(1)
    # Within the limit on a name, but more than PostgreSQL puts in an index.
    name = "".join(chr(dice.randrange(0x20000, 0x2A000)) for _ in range(limits.MAX_FIELD_CHARS))
    receipt = server.send(ADA, work("s1"), work("s2", project=name), work("s3"))
    assert [each["line"] for each in receipt["rejected"]] == [2]
    assert [facts.session.id for facts in server.facts()] == ["s1", "s3"]
    assert len(swallowed) == 2
    swallowed.clear()


@given(st.lists(st.binary(max_size=30) | st.sampled_from(lines(work("s", at=1)).split(b",")), max_size=40))
def test_any_bytes_are_read_or_refused_by_line(parts):
    read = batch.read(b",".join(parts) + b"\n" + lines(work("last", at=1)))
    assert read.records[-1][1].facts == work("last", at=1)


def test_lines_as_a_file_holds_them_are_read_alike():
    plain = lines(work("s1", at=1), work("s2", at=1))
    saved = b"\xef\xbb\xbf" + plain.replace(b"\n", b"\r\n\r\n")
    assert [r for _, r in batch.read(saved).records] == [r for _, r in batch.read(plain).records]
    assert batch.read(saved).rejected == []


def test_a_process_id_from_a_client_is_not_kept(server):
    facts = work("s1")
    facts.session.client = Client(1, pid=4242, terminal="pts/3")
    server.send(ADA, facts)
    assert server.facts()[0].session.client is None


def test_bodies_are_taken_or_refused_whole(server):
    sender, good = server.sender(ADA), lines(work("s1"))
    bomb = b" " * (limits.MAX_BATCH_BYTES + 1)
    stream = zstandard.ZstdCompressor().compressobj()
    refused = {
        "too long as sent": (b" " * (limits.MAX_UPLOAD_BYTES + 1), "identity", 413),
        "too long in chunks": (iter([b" " * (1 << 20)] * 5), "identity", 413),
        "a zstd bomb": (zstandard.compress(good + bomb), "zstd", 413),
        "a zstd bomb of unstated size": (stream.compress(bomb) + stream.flush(), "zstd", 413),
        "a gzip bomb": (gzip.compress(good + bomb, 1), "gzip", 413),
        "too many lines": (good * (limits.MAX_BATCH_RECORDS + 1), "identity", 413),
        "too many facts": (lines(work("s1", requests=limits.MAX_BATCH_FACTS // 2)), "identity", 413),
        "torn zstd": (zstandard.compress(good)[:-5], "zstd", 400),
        "torn gzip": (gzip.compress(good)[:-5], "gzip", 400),
        "not zstd": (good, "zstd", 400),
        "another encoding": (good, "br", 415),
    }
    for what, (body, encoding, status) in refused.items():
        assert (
            sender.post(wire.INGEST, content=body, headers={"content-encoding": encoding}).status_code
            == status
        ), what
    assert server.facts() == []
    for body, encoding in ((zstandard.compress(good), "ZSTD"), (gzip.compress(good), "gzip")):
        assert (
            sender.post(wire.INGEST, content=body, headers={"content-encoding": encoding}).json()["accepted"]
            == 1
        )


def test_the_rate_holds_across_servers_and_for_one_token_only(make_server, database_url, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_RATE", (2, 600))
    one, two = make_server(database_url), make_server(database_url)
    headers = {"authorization": f"Bearer {one.token(ADA)}"}
    answers = [each.client().post(wire.INGEST, headers=headers) for each in (one, two, one, two)]
    assert [answer.status_code for answer in answers] == [200, 200, 429, 429]
    assert 0 < int(answers[-1].headers["retry-after"]) <= 600
    assert one.send(ADA, work("s1"))["accepted"] == 1


def test_a_server_with_a_full_queue_says_when_to_come_back(server, monkeypatch):
    monkeypatch.setattr(limits, "WAITING_BATCHES", 0)
    answer = server.sender(ADA).post(wire.INGEST, content=lines(work("s1")))
    assert (answer.status_code, answer.headers["retry-after"]) == (429, str(limits.DATABASE_WAIT_S))


def test_a_batch_that_is_on_its_way_when_its_member_is_removed_is_not_stored(any_server):
    token = tokens.find(any_server.db, digest(any_server.token(ADA)))
    accounts.remove(any_server.db, members.by_email(any_server.db, ADA), clock.now())
    team = any_server.team
    with pytest.raises(ingest.Revoked):
        ingest.ingest(team.pool, token, batch.read(lines(work("s1"))), team.terms.current(), clock.now())
    assert any_server.facts() == []


def test_a_fault_of_the_server_gives_no_record_up(any_server, swallowed):
    sender = any_server.sender(ADA)
    any_server.db.run("ALTER TABLE spend RENAME TO mislaid")
    assert sender.post(wire.INGEST, content=lines(work("s1"))).status_code == 500
    swallowed.clear()
    any_server.db.run("ALTER TABLE mislaid RENAME TO spend")
    assert any_server.facts() == []
    assert sender.post(wire.INGEST, content=lines(work("s1"))).json()["accepted"] == 1


def test_a_fact_from_the_far_future_is_refused_and_spoils_no_page(server):
    facts = work("s1", requests=3)
    facts.requests[0].at = facts.tools[1].ended_at = limits.MAX_TIME_MS
    assert "dated in the future" in server.send(ADA, facts)["rejected"][0]["reason"]
    assert server.totals().requests == len(server.facts()[0].tools) == 2
    assert server.browser(GRACE, admin=True).get("/usage").status_code == 200
