"""Signing in at an OpenID Connect provider."""

from contextlib import closing

import pytest

from runglass import clock
from runglass.errors import UserError
from runglass.store import members
from runglass.team import accounts
from runglass.team.environment import read_environment
from tests.support.provider import CLIENT_ID, CLIENT_SECRET, OpenIDProvider

ADA = {"sub": "1815", "email": "Ada@Example.com", "email_verified": True}


@pytest.fixture
def provider():
    with closing(OpenIDProvider()) as made:
        yield made


@pytest.fixture
def serve(make_server, provider, home):
    def make(**more):
        environ = {
            "ISSUER": provider.url + "/",
            "CLIENT_ID": CLIENT_ID,
            "CLIENT_SECRET": CLIENT_SECRET + "\r",
            **more,
        }
        settings = read_environment(home, {f"RUNGLASS_OIDC_{name}": value for name, value in environ.items()})
        return make_server(provider=settings.provider)

    return make


def sign_in(server, provider, claims):
    """The page that the browser ends on."""
    provider.claims = claims
    return server.client(follow_redirects=True).get("/oidc/start", params={"next": "/account?a=b.c"})


def test_an_invited_member_signs_in_and_is_known_after_a_change_of_address(serve, provider):
    server = serve()
    assert "is not in this team" in sign_in(server, provider, ADA).text
    server.member("ada@example.com")
    for claims in (ADA, ADA | {"email": "lovelace@example.com"}):
        page = sign_in(server, provider, claims)
        assert (page.url.raw_path, "ada@example.com" in page.text) == (b"/account?a=b.c", True)
    assert "another account" in sign_in(server, provider, ADA | {"sub": "her successor"}).text


def test_a_listed_domain_joins_by_itself_but_a_removed_member_stays_out(serve, provider):
    server = serve(DOMAINS="other.example, @Example.COM")
    assert sign_in(server, provider, ADA).status_code == 200
    assert sign_in(server, provider, ADA | {"sub": "2", "email": "eve@notexample.com"}).status_code == 400
    [ada] = members.everyone(server.db)
    assert ada.role == "member"
    accounts.remove(server.db, ada, clock.now())
    assert "is not in this team" in sign_in(server, provider, ADA).text


def test_an_address_counts_only_if_the_provider_has_verified_it(serve, provider):
    silent = {"sub": "1815", "email": "ada@example.com"}
    careful, trusting = serve(DOMAINS="example.com"), serve(DOMAINS="example.com", TRUST_EMAIL="true")
    assert "no verified email" in sign_in(careful, provider, silent).text
    assert "no verified email" in sign_in(trusting, provider, silent | {"email_verified": False}).text
    assert sign_in(trusting, provider, silent).status_code == 200


def test_an_address_that_only_userinfo_gives_is_found(serve, provider):
    provider.userinfo = ADA
    assert "ada@example.com" in sign_in(serve(DOMAINS="example.com"), provider, {"sub": "1815"}).text


def test_an_id_token_that_is_not_meant_for_this_sign_in_is_refused(serve, provider, swallowed):
    server = serve(DOMAINS="example.com")
    wrongs = [{"aud": "another"}, {"iss": "https://elsewhere.example"}, {"nonce": "old"}, {"exp": 1}, {}]
    for wrong in wrongs:
        provider.signer = "own" if wrong else "forged"
        assert "Signing in with the provider failed" in sign_in(server, provider, ADA | wrong).text
    assert members.everyone(server.db) == []
    swallowed.clear()


def test_only_the_browser_that_began_can_finish_and_on_any_process(serve, provider):
    one, two = serve(DOMAINS="example.com"), serve(DOMAINS="example.com")
    provider.claims, browser = ADA, one.client()
    back = browser.get(browser.get("/oidc/start").headers["location"]).headers["location"]
    assert "began in another browser" in one.client().get(back).text
    # As a load balancer would: the same name, another process.
    headers = {"host": one.url.removeprefix("http://")}
    assert browser.get(back.replace(one.url, two.url), headers=headers).headers["location"] == "/"


@pytest.mark.parametrize(
    ("environ", "words"),
    [
        ({"RUNGLASS_OIDC_ISSUER": "https://id.example.com"}, "needs both"),
        ({"RUNGLASS_OIDC_ISSUER": "http://id.example.com", "RUNGLASS_OIDC_CLIENT_ID": "x"}, "Plain HTTP"),
        ({"RUNGLASS_URL": "http://runglass.example.com"}, "Plain HTTP"),
    ],
)
def test_unsafe_or_half_settings_stop_the_server(home, environ, words):
    with pytest.raises(UserError, match=words):
        read_environment(home, environ)
