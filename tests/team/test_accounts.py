"""Invitations, passwords, roles and the device flow."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from runglass import clock, limits
from runglass.errors import UserError
from runglass.store import members, tokens
from runglass.team import accounts, devices, passwords, wire
from runglass.team.addresses import server_url
from runglass.team.roster import roster
from runglass.team.secrets import TooOften
from tests.support.team import PASSWORD, work

ADA, GRACE = "ada@example.com", "grace@example.com"
NOW = 1_800_000_000_000


def join(server, email=ADA):
    browser = server.client()
    link = f"/join/{accounts.invite(server.db, email, clock.now())}"
    assert browser.post(link, data={"password": PASSWORD}).status_code == 303
    return browser


def sign_in(browser, email=ADA, password=PASSWORD, **more):
    return browser.post("/sign-in", data={"email": email, "password": password, **more})


def test_a_link_survives_looking_and_a_short_password_and_then_works_once(any_server):
    link = f"/join/{accounts.found_team(any_server.db, ' Ada@Example.com ', clock.now())}"
    browser = any_server.client()
    assert ADA in browser.get(link).text
    assert "12 to 256 characters" in browser.post(link, data={"password": "short"}).text
    with ThreadPoolExecutor(3) as threads:
        tries = threads.map(lambda _: browser.post(link, data={"password": PASSWORD}).status_code, range(3))
        assert sorted(tries) == [303, 404, 404]
    assert browser.get("/members").status_code == 200
    assert sign_in(any_server.client(), "ADA@example.com\r\n").status_code == 303


def test_a_link_ends_with_time_and_with_a_newer_one(db):
    first, second = accounts.invite(db, ADA, NOW), accounts.invite(db, ADA, NOW)
    assert passwords.holder(db, "link", first, NOW) is None
    assert passwords.holder(db, "link", second, NOW).email == ADA
    assert passwords.holder(db, "link", second, NOW + limits.LINK_S * 1000) is None
    assert passwords.holder(db, "sign-in", second, NOW) is None


def test_there_is_one_first_admin_and_always_a_last(db):
    accounts.found_team(db, ADA, NOW)
    accounts.found_team(db, ADA, NOW)
    with pytest.raises(UserError, match="already has an admin"):
        accounts.found_team(db, GRACE, NOW)
    ada = accounts.named(db, ADA)
    for leave in (lambda: accounts.remove(db, ada, NOW), lambda: accounts.set_role(db, ada, "member")):
        with pytest.raises(UserError, match="only admin"):
            leave()
    accounts.invite(db, GRACE, NOW, admin=True)
    accounts.remove(db, ada, NOW)
    accounts.invite(db, ADA, NOW)
    assert accounts.named(db, ADA).role == "member"


def test_the_database_holds_no_secret(any_server):
    browser, link = join(any_server), accounts.invite(any_server.db, GRACE, clock.now())
    device_code, _ = devices.begin(any_server.db, "laptop", "here", clock.now())
    secrets = [PASSWORD, link, device_code, any_server.token(ADA), *browser.cookies.values()]
    dump = any_server.dump()
    assert "$argon2id$" in dump
    assert [secret for secret in secrets if secret in dump] == []


def test_guessing_is_stopped_on_every_server_whether_or_not_the_member_exists(
    make_server, database_url, monkeypatch
):
    monkeypatch.setattr(limits, "PASSWORD_RATE", (2, 900))
    one, two = make_server(database_url), make_server(database_url)
    join(one)
    for email in (ADA, "nobody@example.com"):
        wrong = [sign_in(each.client(), email, "a wrong password") for each in (one, two)]
        assert [(each.status_code, passwords.WRONG in each.text) for each in wrong] == [(400, True)] * 2
        stopped = sign_in(one.client(), email)
        assert (stopped.status_code, int(stopped.headers["retry-after"]) > 0) == (429, True)
    assert passwords.sign_in(one.db, ADA, PASSWORD, "here", clock.now() + 900_000)


def test_one_network_address_cannot_try_many_members(server, monkeypatch):
    monkeypatch.setattr(limits, "ADDRESS_RATE", (1, 900))
    join(server)
    for _ in range(2):  # Signing in well does not count.
        passwords.sign_in(server.db, ADA, PASSWORD, "office", NOW)
    with pytest.raises(UserError, match="is wrong"):
        passwords.sign_in(server.db, GRACE, PASSWORD, "office", NOW)
    with pytest.raises(TooOften):
        passwords.sign_in(server.db, "third@example.com", PASSWORD, "office", NOW)


def test_an_admins_reset_ends_the_old_password_and_sign_ins_but_not_the_tokens(server):
    browser, sender = join(server), server.sender(ADA)
    shown = server.browser(GRACE, admin=True).post(f"/members/{accounts.named(server.db, ADA).id}/reset").text
    assert (browser.get("/account").status_code, sign_in(browser).status_code) == (401, 400)
    assert sender.get(wire.WELCOME).json()["member"] == ADA
    browser.post(re.search(r"/join/[\w-]+", shown)[0], data={"password": "cafe\u0301 au lait, please"})
    assert sign_in(server.client(), password="caf\xe9 au lait, please").status_code == 303


def test_a_new_password_needs_the_old_one_and_signs_other_browsers_out(server):
    browser, other = join(server), server.browser(ADA)
    assert browser.post("/account/password", data={"old": "wrong", "password": "n" * 12}).status_code == 400
    assert browser.post("/account/password", data={"old": PASSWORD, "password": "n" * 12}).status_code == 303
    assert (browser.get("/account").status_code, other.get("/account").status_code) == (200, 401)


def test_signing_in_leads_back_only_to_this_server(server):
    for wanted in ("//elsewhere.example", "/\\elsewhere.example", "https://elsewhere.example", "/\t/x", ""):
        assert 'name="next" value="/"' in server.client().get("/sign-in", params={"next": wanted}).text
    join(server)
    away = server.client().get("/usage?by=agent", headers={"accept": "text/html"})
    assert away.headers["location"] == "/sign-in?next=%2Fusage%3Fby%3Dagent"
    assert sign_in(server.client(), next="/usage?by=agent").headers["location"] == "/usage?by=agent"


def test_behind_tls_the_cookie_is_bound_to_the_host_and_kept_from_scripts(make_server):
    server = make_server(url="https://runglass.example.com")
    link = f"/join/{accounts.invite(server.db, ADA, clock.now())}"
    cookie = server.client().post(link, data={"password": PASSWORD}).headers["set-cookie"]
    assert cookie.startswith("__Host-")
    assert {"HttpOnly", "Secure", "SameSite=lax", "Path=/"} <= set(cookie.split("; "))


def test_a_service_account_cannot_sign_in_and_a_removed_member_gets_no_token(db):
    accounts.service_token(db, "ci@example.com", "nightly", NOW)
    ci = accounts.named(db, "ci@example.com")
    with pytest.raises(UserError):
        passwords.admit(db, ci, NOW)
    accounts.remove(db, ci, NOW)
    with pytest.raises(UserError, match="has been removed"):
        accounts.service_token(db, "ci@example.com", "nightly", NOW)


def test_names_stay_text_on_the_pages(server):
    email, markup = "<b>x</b>@example.com", '<script>"</script>'
    members.add(server.db, email.lower(), "service", clock.now())  # As a provider can name someone.
    token = accounts.service_token(server.db, email, markup, clock.now())
    server.send(email, work("s1", project=markup, branch=markup, model=markup))
    _, code = devices.begin(server.db, markup, "here", clock.now())
    admin, id = server.browser(ADA, admin=True), accounts.named(server.db, email).id
    for path in ("/team", "/members", f"/members/{id}", f"/device?user_code={code}"):
        text = admin.get(path).text
        assert "&lt;" in text and markup not in text and email not in text and token not in text


def test_who_has_stopped_reporting(db):
    for name in ("invited", "never", "reporting", "stopped", "revoked", "removed"):
        accounts.invite(db, f"{name}@example.com", NOW)
        member = accounts.named(db, f"{name}@example.com")
        if name != "invited":
            accounts.issue_token(db, member, "laptop", NOW)
        if name not in ("invited", "never"):
            tokens.use(
                db, tokens.of(db, member.id)[0].id, NOW - (name == "stopped") * limits.STOPPED_AFTER_S * 1000
            )
    tokens.revoke_all(db, accounts.named(db, "revoked@example.com").id, NOW)
    accounts.remove(db, accounts.named(db, "removed@example.com"), NOW)
    assert {entry.member.email.partition("@")[0]: entry.standing for entry in roster(db, NOW)} == {
        "invited": "invited",
        "never": "never sent",
        "reporting": "reporting",
        "stopped": "stopped",
        "revoked": "stopped",
        "removed": "removed",
    }


def poll(db, device_code, after_s):
    try:
        return devices.redeem(db, device_code, NOW + after_s * 1000)
    except devices.NotGranted as error:
        return str(error)


def test_a_device_code_gives_one_token_once_it_is_approved(db):
    accounts.invite(db, ADA, NOW)
    ada = members.by_email(db, ADA)
    device_code, user_code = devices.begin(db, "laptop", "here", NOW)
    assert [poll(db, device_code, s) for s in (2, 2, 9)] == [
        "authorization_pending",
        "slow_down",
        "authorization_pending",
    ]
    devices.answer(db, ada, f" {user_code.lower().replace('-', ' ')} ", True, NOW)
    with pytest.raises(UserError, match="No login is waiting"):
        devices.answer(db, ada, user_code, False, NOW)
    assert poll(db, device_code, 20).startswith("rgt_")
    assert poll(db, device_code, 30) == poll(db, user_code, 30) == "invalid_grant"
    assert [token.name for token in tokens.of(db, ada.id)] == ["laptop"]


def test_a_login_that_is_declined_late_or_of_a_removed_member_gives_no_token(db, monkeypatch):
    accounts.invite(db, ADA, NOW)
    ada = members.by_email(db, ADA)
    declined, late, orphaned = (devices.begin(db, "laptop", "here", NOW) for _ in range(3))
    for (_, user_code), approved in ((declined, False), (late, True), (orphaned, True)):
        devices.answer(db, ada, user_code, approved, NOW)
    assert (poll(db, declined[0], 5), poll(db, late[0], limits.LOGIN_S)) == ("access_denied", "expired_token")
    accounts.remove(db, ada, NOW)
    assert poll(db, orphaned[0], 5) == "invalid_grant"
    monkeypatch.setattr(limits, "USER_CODE_RATE", (1, 900))
    for kind in (UserError, TooOften):
        with pytest.raises(kind):
            devices.waiting(db, ada, "BBBB-BBBB", NOW)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Runglass.Example.com", "https://runglass.example.com"),
        (" HTTPS://runglass.example.com:443/account?x=1\r\n", "https://runglass.example.com"),
        ("http://localhost:7467/", "http://localhost:7467"),
        ("http://[::1]:7467", "http://[::1]:7467"),
        ("http://runglass.example.com", "Plain HTTP is refused"),
        ("http://127.0.0.1.example.com", "Plain HTTP is refused"),
        ("http://0.0.0.0:7467", "Plain HTTP is refused"),
        ("http://127.0.0.1@runglass.example.com", "not a server's address"),
        ("ftp://runglass.example.com", "not a server's address"),
        ("https://runglass.example.com:port", "not a server's address"),
        ("", "not a server's address"),
    ],
)
def test_a_servers_address_is_understood_or_refused(typed, meant):
    if "://" in meant:
        assert server_url(typed) == meant
    else:
        with pytest.raises(UserError, match=meant):
            server_url(typed)
