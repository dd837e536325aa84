"""No member can overflow the sums that the whole team's pages need."""

import pytest

from runglass import limits
from runglass.facts.model import FileUse, ModelTotal, Total
from runglass.store import members, volume
from runglass.team import wire
from tests.support.team import MODEL, REQUEST_USD, work

ADA, GRACE = "ada@example.com", "grace@example.com"


def costing(id, requests, model=MODEL):
    """At $150,000 a request."""
    facts = work(id, requests=requests, model=model)
    for request in facts.requests:
        request.input, request.output = 0, limits.MAX_TOKENS
    return facts


def reasons(receipt):
    return {each["line"]: each["reason"] for each in receipt["rejected"]}


def pages_work(server):
    admin = server.browser("admin@example.com", admin=True)
    paths = ("/team", "/usage?period=all", "/insights", "/sessions", "/api/v1/usage")
    return {admin.get(path).status_code for path in paths} == {200}


@pytest.mark.parametrize(
    ("requests", "searches", "reason"),
    [(7, 0, "past $1,000,000"), (2000, limits.MAX_TOKENS, "too large to add up")],
)
def test_a_session_that_costs_more_than_any_can_is_refused_alone(any_server, requests, searches, reason):
    absurd = costing("absurd", requests)
    for request in absurd.requests:
        request.web_searches = searches
    [(line, said)] = reasons(any_server.send(ADA, work("s1"), absurd, costing("dear", 6))).items()
    assert (line, reason in said) == (2, True)
    assert any_server.totals().cost_usd == pytest.approx(900_000 + REQUEST_USD, abs=1e-6)


def test_sessions_that_each_pass_cannot_add_up_past_the_bound(any_server):
    refused = reasons(any_server.send(ADA, *(costing(f"s{n}", 6) for n in range(60))))
    assert (list(refused), "past $50,000,000" in refused[60]) == ([56, 57, 58, 59, 60], True)
    assert any_server.totals().cost_usd == 55 * 900_000
    assert pages_work(any_server)
    assert reasons(any_server.send(GRACE, costing("s1", 6))) == {}
    any_server.send(ADA, wire.Record(forget=wire.Forget(["s0"])))
    assert reasons(any_server.send(ADA, costing("s59", 6))) == {}


def with_tokens(facts):
    facts.totals = [Total("total", facts.horizon, (ModelTotal("in-house", 10**11),))]


def with_lines(facts):
    facts.tools[0].files = tuple(FileUse(f"f{n}", limits.MAX_TOKENS) for n in range(10))


def with_a_long_call(facts):
    facts.tools[0].at -= 10**11


@pytest.mark.parametrize("inflate", [with_tokens, with_lines, with_a_long_call])
def test_what_costs_nothing_is_bounded_too(any_server, monkeypatch, inflate):
    monkeypatch.setattr(limits, "MAX_MEMBER_COUNT", 3 * 10**11)
    some = [work(f"s{n}") for n in range(5)]
    for facts in some:
        inflate(facts)
    refused = reasons(any_server.send(ADA, *some))
    assert 1 not in refused and "tokens, milliseconds and lines" in refused[4]


def test_many_small_uploads_are_caught_as_well_and_seldom_summed(server, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEMBER_USD", 40.5 * REQUEST_USD)
    monkeypatch.setattr(limits, "UNSUMMED_SHARE", 0.24)
    summed, of_member = [], volume.of_member
    monkeypatch.setattr(volume, "of_member", lambda *given: summed.append(1) or of_member(*given))
    for n in range(40):
        assert reasons(server.send(ADA, work(f"s{n}"))) == {}
    assert len(summed) <= 5
    refused = [bool(server.send(ADA, work(f"s{n}"))["rejected"]) for n in range(40, 55)]
    assert refused == sorted(refused) and sum(refused) >= 5


@pytest.mark.parametrize("requests", [7, 20])
def test_a_new_price_that_would_overflow_leaves_that_session_unpriced(any_server, requests):
    any_server.send(ADA, costing("absurd", requests, "in-house"), work("s1", model="in-house"))
    any_server.configure("[prices.in-house]\ninput = 0\noutput = 5000")
    any_server.keep_up()
    totals = any_server.totals()
    assert (totals.cost_usd, totals.unpriced_models, members.outdated(any_server.db)) == (
        0.5,
        ["in-house"],
        [],
    )
    assert pages_work(any_server)
