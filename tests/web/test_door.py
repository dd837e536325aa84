import re

import pytest
from litestar import post
from litestar.testing import TestClient

from runglass.home import Home
from runglass.web.local import local_app
from runglass.web.pulse import Pulse
from runglass.web.render import static_path
from runglass.web.signin import sign_in_url, token_of

HTML = {"accept": "text/html"}


def test_every_route_but_the_static_files_needs_the_token(stranger):
    paths = [re.sub(r"{.*}", "1", route.path) for route in stranger.app.routes]
    guarded = [path for path in paths if not path.startswith("/static")]
    assert {"/", "/events", "/metrics", "/api/v1/usage", "/api/v1/openapi.json"} <= set(guarded)
    assert {path: stranger.get(path).status_code for path in guarded} == dict.fromkeys(guarded, 401)


@pytest.mark.parametrize("token", ["wrong", "é", "0" * 64])
def test_a_wrong_token_is_told_how_to_sign_in(stranger, token):
    response = stranger.get("/", params={"token": token}, headers=HTML)
    assert response.status_code == 401
    assert "<code>runglass</code>" in response.text
    assert "set-cookie" not in response.headers


def test_the_sign_in_address_trades_its_token_for_a_cookie_that_scripts_cannot_read(stranger, home):
    response = stranger.get(sign_in_url(home, 7466).replace("/?", "/usage?by=agent&"), follow_redirects=False)
    assert response.headers["location"] == "/usage?by=agent"
    assert "HttpOnly" in response.headers["set-cookie"]
    assert stranger.get("/usage").status_code == 200


def test_two_homes_on_the_same_port_do_not_sign_each_other_out(stranger, home, tmp_path):
    stranger.get(sign_in_url(home, 7466))
    remote = Home.at(tmp_path / "remote")
    with TestClient(local_app(remote, Pulse(), 7466), base_url="http://127.0.0.1:7467") as forwarded:
        signed_in = forwarded.get(sign_in_url(remote, 7467), follow_redirects=False)
    assert len(signed_in.cookies) == len(stranger.cookies) == 1
    assert set(signed_in.cookies) != set(stranger.cookies)


def test_deleting_the_key_signs_everyone_out(client, home):
    assert (home.data / "dashboard.key").stat().st_mode & 0o077 == 0
    (home.data / "dashboard.key").unlink()
    assert client.get("/").status_code == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "evil.example:7466"}, 403),
        ({"host": "127.0.0.1.evil.example"}, 403),
        ({"origin": "https://evil.example"}, 403),
        ({"origin": "http://127.0.0.1:3000"}, 403),
        ({"origin": "null"}, 403),
        ({"origin": "http://127.0.0.1:7466"}, 200),
        ({"host": "localhost:9000"}, 200),
    ],
)
def test_only_its_own_host_and_origin_are_answered(client, headers, status):
    assert client.get("/api/v1/usage", headers=headers).status_code == status


def test_a_route_with_its_own_credential_still_refuses_a_foreign_host(home):
    @post("/own", opt={"own_auth": True})
    async def own() -> str:
        return "taken"

    with TestClient(local_app(home, Pulse(), 1, [own]), base_url="http://127.0.0.1:1") as client:
        assert client.post("/own").text == "taken"
        assert client.post("/own", headers={"host": "evil.example"}).status_code == 403


@pytest.mark.parametrize("path", ["/", "/nowhere", "/usage?since=never", f"{static_path()}/app.js"])
def test_every_answer_has_the_strict_policy_and_none_the_token(client, home, path):
    response = client.get(path, headers=HTML)
    policy = response.headers["content-security-policy"]
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy
    assert token_of(home) not in response.text


def test_a_browser_may_keep_the_static_files_and_nothing_else(client):
    assert "immutable" in client.get(f"{static_path()}/app.js").headers["cache-control"]
    assert {client.get(path).headers["cache-control"] for path in ("/", "/api/v1/usage")} == {"no-store"}
