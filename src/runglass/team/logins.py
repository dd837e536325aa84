"""`runglass login` and `runglass logout`."""

import os
import socket
from collections.abc import Callable
from contextlib import closing, suppress

from runglass import clock
from runglass.config import edit_config, load_config
from runglass.errors import UserError
from runglass.home import Home, write_atomically
from runglass.reporters.lane import turn
from runglass.reporters.protocol import RetryLater
from runglass.store import outbox
from runglass.store.sqlite import open_sqlite
from runglass.team import membership, upload, wire
from runglass.team.client import Client, named_authority
from runglass.team.membership import Login, load_login


def log_in(home: Home, url: str, token: str | None, show: Callable[[wire.DeviceCode], object]) -> Login:
    """Sends nothing. Logging in again as the same member keeps what is shared and what waits."""
    load_config(home)
    own_token = token is None
    with closing(Client(url)) as client:
        before = load_login(home)
        if before and before.url != client.url:
            raise UserError(f"This machine is logged in to {before.url}. Run `runglass logout` first.")
        try:
            token = token or client.device_flow(socket.gethostname(), show)
            welcome = client.welcome(token)
        except RetryLater as error:
            raise UserError(str(error)) from error
    login = Login(client.url, token, welcome.member, own_token, authority=named_authority())
    if before and before.member != login.member:
        _give_back(login)
        raise UserError(f"This machine is logged in as {before.member}. Run `runglass logout` first.")
    with membership.changing(home), closing(open_sqlite(home.store)) as db:
        known = current.shares if (current := load_login(home)) else {}
        login.shares = membership.consents(known, load_config(home), clock.now())
        write_atomically(home.data / "names.key", bytes.fromhex(welcome.name_key))
        outbox.begin(db, upload.NAME, upload.KINDS)
        membership.save_login(home, login)
        with suppress(FileNotFoundError, PermissionError):
            os.utime(home.config_file)  # A running collector then reads the new key.
    if before and before.token != token:
        _give_back(before)
    return login


def _give_back(login: Login) -> bool:
    """Revokes a token that this machine has no more use for. False if the server could not be told."""
    if login.own_token:
        with closing(Client(login.url, login.authority)) as client:
            try:
                client.revoke(login.token)
            except (RetryLater, UserError):
                return False
    return True


def log_out(home: Home) -> list[str]:
    """Returns what to tell the user."""
    if (login := load_login(home)) is None:
        return ["This machine is not logged in to a team."]
    with membership.changing(home):
        with edit_config(home) as document:
            document.pop("team", None)
        membership.delete_login(home)
    with turn(home, upload.NAME), closing(open_sqlite(home.store)) as db:
        outbox.drop(db, upload.NAME)
    said = [f"Logged out of {login.url}. Nothing more is sent; what the server has stays there."]
    if not _give_back(login):
        said.append(f"The server could not be told. Revoke this machine's token at {login.url}/account.")
    return said
