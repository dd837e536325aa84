"""What an admin or a member gets wrong while setting a team up."""

import socket
import threading
from contextlib import closing

import pytest
import uvicorn

from runglass.config import load_config
from runglass.errors import UserError
from runglass.reporters.protocol import RetryLater
from runglass.store.pool import connect
from runglass.team import alerts
from runglass.team.client import Client
from runglass.team.environment import read_environment
from tests.support.team import work
from tests.support.tls import own_authority
from tests.support.waiting import until

SETTINGS = {
    "RUNGLASS_URL": "https://runglass.example.com",
    "RUNGLASS_DATABASE_URL": "postgresql:///runglass",
    "RUNGLASS_METRICS_TOKEN": "secret",
    "RUNGLASS_OIDC_ISSUER": "https://accounts.example.com",
    "RUNGLASS_OIDC_CLIENT_ID": "abc",
    "RUNGLASS_OIDC_DOMAINS": "example.com, @Example.org",
    "RUNGLASS_OIDC_TRUST_EMAIL": "True",
}


@pytest.mark.parametrize("saved", ['"{}"', "'{}'\r", " {} "])
def test_settings_as_docker_hands_them_on_are_read_alike(home, saved):
    others = {"RUNGLASS_HOME": "/x", "RUNGLASS_TOKEN": "t", "RUNGLASS_DATABASE_PORT": "5432"}
    read = read_environment(home, {name: saved.format(text) for name, text in SETTINGS.items()} | others)
    assert read == read_environment(home, SETTINGS)
    assert (read.provider.domains, read.provider.trust_email) == ({"example.com", "example.org"}, True)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("RUNGLASS_URL", "https://example.com # ours", "RUNGLASS_URL: That is not"),
        ("RUNGLASS_URL", "https://example.com/runglass", "cannot have a path"),
        ("RUNGLASS_OIDC_ISSUER", "accounts.example.com", "RUNGLASS_OIDC_ISSUER: That is not"),
        ("RUNGLASS_OIDC_DOMAINS", "example.com # not gmail.com", "'#' is no domain"),
        ("RUNGLASS_OIDC_TRUST_EMAIL", "ture", "true or false"),
    ],
)
def test_a_wrong_setting_is_named(home, name, text, said):
    with pytest.raises(UserError, match=said):
        read_environment(home, SETTINGS | {name: text})


@pytest.mark.parametrize("name", ["RUNGLASS_DATABSE_URL", "runglass_database_url"])
def test_a_misspelt_database_does_not_start_an_empty_one(home, name):
    with pytest.raises(UserError, match="Did you mean RUNGLASS_DATABASE_URL"):
        read_environment(home, {name: "postgresql:///runglass"})


def test_a_file_that_is_no_database_is_named_and_left(home):
    before = home.config_file.read_text() * 100
    home.config_file.write_text(before)
    with pytest.raises(UserError, match=r"config\.toml, cannot be used"):
        connect(f"sqlite:///{home.config_file}")
    assert home.config_file.read_text() == before


def test_reporters_that_would_miss_an_alert_are_named(home):
    entry = "[[reporters]]\nuse = '{}'\npath = 'alerts'\nevents = ['{}']\n".format
    home.config_file.write_text(entry("jsonl", "budget.*") + entry("jsnol", "*") + entry("jsonl", "hooks"))
    unknown, deaf = alerts.doubts(load_config(home), home.data)
    assert "No reporter is called `jsnol`" in unknown and "jsonl-2 gets nothing" in deaf


def test_a_proxys_refusal_is_not_taken_for_the_servers_word(receiver):
    receiver.answer = lambda body: (401, {"www-authenticate": "Basic"}, b'{"message": "Who are you?"}')
    with closing(Client(receiver.url)) as client:
        for ask in (lambda: client.send("rgt_any", []), lambda: client.revoke("rgt_any")):
            with pytest.raises(UserError, match="any proxy"):
                ask()


@pytest.fixture
def tls_url(server):
    own_authority()
    options = {"ssl_certfile": "ca.pem", "ssl_keyfile": "key.pem", "lifespan": "off", "log_config": None}
    front, listener = (
        uvicorn.Server(uvicorn.Config(server.app, **options)),
        socket.create_server(("127.0.0.1", 0)),
    )
    thread = threading.Thread(target=front.run, args=([listener],), daemon=True)
    thread.start()
    until(lambda: front.started)
    yield f"https://127.0.0.1:{listener.getsockname()[1]}"
    front.should_exit = True
    thread.join()


def test_a_private_authority_is_still_trusted_where_its_variable_is_gone(
    server, tls_url, machine, monkeypatch
):
    """As in a collector that a hook has started."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    laptop, token = machine(), server.token("ada@example.com")
    with pytest.raises(UserError, match="log in with SSL_CERT_FILE set"):
        laptop.log_in(tls_url, token)
    with pytest.raises(UserError, match="with http:// in front"):
        laptop.log_in(server.url.removeprefix("http://"), token)
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    laptop.log_in(tls_url, token).share("*")
    monkeypatch.delenv("SSL_CERT_FILE")
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    assert laptop.record(work("s1")).flush()
    assert server.totals().requests == 1
    with closing(Client(tls_url, "moved.pem")) as client, pytest.raises(RetryLater, match="SSL_CERT_FILE"):
        client.welcome(token)
