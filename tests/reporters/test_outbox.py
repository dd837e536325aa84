"""The outbox's promises to any destination, shown with one that reads facts in batches."""

import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runglass import clock, limits
from runglass.reporters.destination import Destination, Refused, RetryLater
from runglass.reporters.lane import back_off
from runglass.reporters.outbox import Outbox
from runglass.store import log, outbox
from tests.support.waiting import until


class Server(Destination):
    name, kinds, batch_entries, batch_bytes = "team", ("facts", "forget"), 4, 100

    def __init__(self, react=lambda bodies: None):
        self.react, self.batches = react, []

    def deliver(self, db, entries):
        bodies = [entry.body for entry in entries]
        self.react(bodies)
        self.batches.append(bodies)

    @property
    def taken(self):
        return [body for batch in self.batches for body in batch]


def fill(db, bodies, kind="facts"):
    for body in bodies:
        log.append(db, kind, None, 1, body)


def flush(desk, server, timeout=120):
    with Outbox(desk.home, lambda _: [server]) as box:
        return box.flush(timeout)


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(limits, "FIRST_RETRY_S", 0.001)
    monkeypatch.setattr(limits, "LONGEST_RETRY_S", 0.004)


def test_a_destination_starts_from_now_and_gets_batches_bounded_in_count_and_size(desk):
    server = Server()
    fill(desk.db, [b"history"])
    assert flush(desk, server)
    fill(desk.db, [b"1", b"2"])
    fill(desk.db, [b"not for it"], "reporter:9")
    fill(desk.db, [b"3"], "forget")
    fill(desk.db, [b"4", b"5", b"x" * 500, b"6"])

    assert flush(desk, server)
    assert server.batches == [[b"1", b"2", b"3", b"4"], [b"5"], [b"x" * 500], [b"6"]]
    assert [cursor.seq for cursor in outbox.cursors(desk.db).values()] == [log.head(desk.db)]


@settings(max_examples=15)
@given(st.lists(st.booleans(), max_size=12), st.lists(st.booleans(), max_size=10))
def test_through_any_outages_and_refusals_the_rest_arrive_once_and_in_order(desk, refused, outages):
    bodies = [b"%s %d" % (b"bad" if bad else b"good", n) for n, bad in enumerate(refused)]
    outages = list(outages)

    def react(batch):
        if outages and outages.pop():
            raise RetryLater("down")
        if any(body.startswith(b"bad") for body in batch):
            raise Refused("malformed")

    server = Server(react)
    outbox.drop(desk.db, "team")
    outbox.begin(desk.db, "team", server.kinds)
    fill(desk.db, bodies)
    assert flush(desk, server)
    assert server.taken == [body for body in bodies if body.startswith(b"good")]
    at = outbox.cursor(desk.db, "team")
    assert (at.delivered, at.refused) == (refused.count(False), refused.count(True))


def test_a_pause_that_the_receiver_asks_for_outlasts_a_restart(desk):
    tries = []

    def react(batch):
        tries.append(batch)
        raise RetryLater("busy", seconds=10**9)

    outbox.begin(desk.db, "team", Server.kinds)
    fill(desk.db, [b"1"])
    assert not flush(desk, Server(react))
    assert not flush(desk, Server(react))
    assert len(tries) == 1
    assert 0 < outbox.cursor(desk.db, "team").retry_at - clock.now() <= limits.MAX_RETRY_AFTER_S * 1000


def test_a_clock_that_is_set_back_does_not_prolong_a_pause(desk):
    server, next_year = Server(), clock.now() + 365 * 86_400_000
    outbox.begin(desk.db, "team", Server.kinds)
    fill(desk.db, [b"1"])
    outbox.failed(desk.db, "team", "busy", next_year, next_year + 1000)
    assert flush(desk, server)
    assert server.taken == [b"1"]


def test_a_fault_in_a_destination_is_noted_without_its_text_and_tried_again(desk, swallowed):
    faults = [KeyError("a user's words")]

    def react(batch):
        if faults:
            raise faults.pop()

    server = Server(react)
    outbox.begin(desk.db, "team", server.kinds)
    fill(desk.db, [b"1"])
    assert flush(desk, server)
    assert server.taken == [b"1"]
    assert desk.status("team").error.startswith("KeyError at") and not desk.on_disk("a user's words")
    assert isinstance(swallowed.pop(), KeyError)


def test_two_outboxes_take_turns(desk):
    server, results = Server(), []
    outbox.begin(desk.db, "team", server.kinds)
    fill(desk.db, bodies := [b"%d" % n for n in range(400)])
    threads = [threading.Thread(target=lambda: results.append(flush(desk, server))) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == [True, True]
    assert server.taken == bodies


def test_a_quiet_destination_gets_heartbeats(desk):
    server = Server()
    server.heartbeat_s = 0.01
    with Outbox(desk.home, lambda _: [server]) as box:
        box.wake(desk.config)
        until(lambda: len(server.batches) >= 3)
        assert box.pending() == 0
    assert server.taken == []


def test_pauses_double_up_to_the_limit():
    assert 0.00075 <= back_off(1) <= 0.001 and 0.0015 <= back_off(2) <= 0.002
    assert 0.003 <= back_off(10**6) <= 0.004


def test_a_cursor_that_is_moved_during_a_delivery_stays_where_it_was_put(db):
    fill(db, [b"history"])
    outbox.begin(db, "team", ["facts"])
    fill(db, [b"new"])
    at = outbox.cursor(db, "team")
    entries = outbox.ahead(db, at, 10, 100)
    outbox.begin(db, "team", ["facts"], 0)
    outbox.delivered(db, at, entries, 1, now=5)
    assert [entry.body for entry in outbox.ahead(db, outbox.cursor(db, "team"), 10, 100)] == [
        b"history",
        b"new",
    ]


def test_a_forget_entry_stays_until_its_readers_have_passed_it(db):
    outbox.begin(db, "team", Server.kinds)
    fill(db, [b"fact"])
    fill(db, [b"refusal"], "forget")
    outbox.sweep(db, ["forget"])
    at = outbox.cursor(db, "team")
    assert outbox.backlog(db, at) == (2, 1)
    outbox.delivered(db, at, outbox.ahead(db, at, 10, 100), 2, now=5)
    outbox.sweep(db, ["forget"])
    assert db.rows("SELECT kind FROM log") == [("facts",)]


def test_only_the_latest_refused_entries_are_kept_and_they_come_back_in_order(db, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SET_ASIDE", 2)
    outbox.begin(db, "r", ["r"])
    fill(db, [b"1", b"2", b"3"], "r")
    while entries := outbox.ahead(db, at := outbox.cursor(db, "r"), 1, 100):
        outbox.set_aside(db, at, entries[0], entries[0].body, "no", now=5)
    outbox.sweep(db, [])
    assert outbox.bring_back(db, "r") == 2
    at = outbox.cursor(db, "r")
    assert ([entry.body for entry in outbox.ahead(db, at, 10, 100)], at.refused) == ([b"2", b"3"], 1)


def test_raw_entries_that_were_forgotten_free_their_room(db, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RAW_WAITING_BYTES", 10)
    outbox.begin(db, "r", ["r", "r" + outbox.RAW])
    assert outbox.reserve_raw(db, "r", 8) and not outbox.reserve_raw(db, "r", 8)
    outbox.sweep(db, [])
    assert outbox.reserve_raw(db, "r", 8)
