"""What a form or an address may hold, at its limit and past it."""

import pytest

from runglass import clock, limits
from runglass.errors import UserError
from runglass.store import tokens
from runglass.team import accounts, wire
from tests.support.team import work


def test_the_longest_address_and_password_sign_in_and_longer_ones_are_named(server):
    email, password = "@example.com".rjust(limits.MAX_EMAIL_CHARS, "a"), "😀" * limits.MAX_PASSWORD_CHARS
    browser, link = server.client(), f"/join/{accounts.invite(server.db, email, clock.now())}"
    assert "12 to 256 characters" in browser.post(link, data={"password": password + "!"}).text
    assert browser.post(link, data={"password": password}).status_code == 303
    form = {"email": email, "password": password, "next": "/" + "%" * 2000}
    assert browser.post("/sign-in", data=form).status_code == 303
    assert "at most 254 characters" in browser.post("/sign-in", data=form | {"email": "a" + email}).text


@pytest.mark.parametrize("path", ["/sign-in", wire.DEVICE_CODE])
def test_a_form_past_its_limit_is_refused_however_it_is_sent(server, path):
    large = b"a=" + b"x" * limits.MAX_FORM_BYTES
    form = {"content-type": "application/x-www-form-urlencoded"}
    for sent in ({"content": large}, {"content": iter([large] * 100)}):
        assert server.client().post(path, headers=form, **sent).status_code == 413
    assert server.client().post(path, files={"a": large}).status_code == 413


def test_a_long_name_for_a_token_is_cut(db):
    accounts.service_token(db, "ci@example.com", "n" * 100_000, clock.now())
    [token] = tokens.of(db, accounts.named(db, "ci@example.com").id)
    assert token.name == "n" * limits.MAX_TOKEN_NAME_CHARS


def test_searches_offsets_and_series_work_at_their_limits_and_name_them_beyond(any_server):
    any_server.send("ada@example.com", work("s1", text="a word"))
    admin, words, far = (
        any_server.browser("ada@example.com", admin=True),
        limits.MAX_SEARCH_WORDS,
        limits.MAX_OFFSET,
    )
    assert admin.get("/api/v1/sessions", params={"q": "word " * words}).json()["total"] == 1
    assert admin.get("/api/v1/sessions", params={"offset": far, "limit": far}).json()["sessions"] == []
    assert admin.get("/sessions", params={"page": far}).status_code == 200
    days = "/api/v1/series?step=day&since=2020-01-01&until="
    assert len(admin.get(f"{days}2026-11-04").json()["steps"]) == limits.MAX_SERIES_STEPS
    for path, named in {
        f"/sessions?q={'word+' * (words + 1)}": "at most 10 words",
        f"/api/v1/sessions?offset={far + 1}": "offset",
        f"/sessions?page={'9' * 30}": "page",
        f"{days}2999-01-01": "more than 2500 days",
    }.items():
        answer = admin.get(path)
        assert (answer.status_code, named in answer.json()["detail"]) == (400, True), path


@pytest.mark.parametrize("pasted", ["ada@example.com,", "<ada@example.com>", "mailto:ada@example.com"])
def test_an_address_with_what_stuck_to_it_invites_nobody(db, pasted):
    with pytest.raises(UserError, match="one email address alone"):
        accounts.invite(db, pasted, clock.now())
