"""A member's machine talking to its team server."""

import os
import ssl
import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

import httpx
import msgspec
import zstandard

from runglass import limits
from runglass.capture.policy import clean
from runglass.errors import UserError
from runglass.reporters.builtin.http import retry_after, start_of
from runglass.reporters.protocol import RetryLater
from runglass.team import wire
from runglass.team.addresses import is_loopback, server_url
from runglass.version import __version__

T = TypeVar("T")


class TooLarge(Exception):
    """The server, or a proxy before it, wants smaller batches."""


class _Reply(NamedTuple):
    status: int
    body: bytes


def named_authority() -> str | None:
    """A collector that a hook starts has neither variable, so a login remembers this."""
    named = os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")
    return os.path.abspath(named) if named else None


def _trusting(authority: str | None) -> ssl.SSLContext | bool:
    # A package manager's bundle can move with an upgrade, and the usual authorities may well do.
    if authority is None or not os.path.exists(authority):
        return True
    try:
        if os.path.isdir(authority):
            return ssl.create_default_context(capath=authority)
        return ssl.create_default_context(cafile=authority)
    except OSError:
        raise UserError(
            f"{authority} is no readable file of PEM certificates. Mend or unset SSL_CERT_FILE,"
            " and run `runglass login` again."
        ) from None


def _cure(error: httpx.RequestError) -> str:
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return " If its certificate is from a private authority, log in with SSL_CERT_FILE set."
    if "[SSL" in str(error):
        return " A server without a TLS proxy is reached only from its own machine, with http:// in front."
    return ""


class Client:
    """Raises `RetryLater` for what may pass by itself, and `UserError` for what the user must mend."""

    def __init__(self, url: str, authority: str | None = None) -> None:
        self.url = server_url(url)
        self._http = httpx.Client(
            base_url=self.url,
            verify=_trusting(named_authority() or authority) if self.url.startswith("https:") else True,
            timeout=httpx.Timeout(limits.UPLOAD_TIMEOUT_S, connect=limits.CONNECT_TIMEOUT_S),
            headers={"user-agent": f"runglass/{__version__}", "accept-encoding": "identity"},
            # A proxy named in the environment would carry plain HTTP off this machine.
            trust_env=not (self.url.startswith("http:") and is_loopback(urlsplit(self.url).hostname)),
        )

    def close(self) -> None:
        self._http.close()

    def _ask(self, method: str, path: str, token: str | None = None, **options: Any) -> _Reply:
        headers = options.pop("headers", {}) | ({"authorization": f"Bearer {token}"} if token else {})
        try:
            with self._http.stream(method, path, headers=headers, **options) as response:
                body = start_of(response, time.monotonic() + limits.UPLOAD_TIMEOUT_S)
        except httpx.RequestError as error:
            cause = error if isinstance(error, httpx.ConnectError) else type(error).__name__
            raise RetryLater(f"{self.url} cannot be reached ({cause}).{_cure(error)}") from error
        # A proxy that wants a password of its own says 401 too.
        if response.status_code == 401 and response.headers.get("www-authenticate") == "Bearer":
            raise UserError(
                f"{self.url} does not accept this token: it is revoked, or is not that server's."
                f" `runglass login {self.url}` gets a new one; for CI, an admin's `runglass team token` does."
            )
        if response.status_code == 429 or response.status_code >= 500:
            raise RetryLater(
                f"{self.url} is busy or unwell (HTTP {response.status_code}).", retry_after(response)
            )
        return _Reply(response.status_code, body)

    def _read(self, reply: _Reply, kind: type[T]) -> T:
        """Only our own kind of answer counts: a captive portal says 200 to anything."""
        try:
            return msgspec.json.decode(reply.body, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise UserError(
                f"{self.url} does not answer as a runglass team server does (HTTP {reply.status})."
                " Check the address, and any proxy before the server."
            ) from error

    def welcome(self, token: str) -> wire.Welcome:
        return self._read(self._ask("GET", wire.WELCOME, token), wire.Welcome)

    def send(self, token: str, lines: list[bytes]) -> wire.Receipt:
        headers = {"content-type": "application/x-ndjson", "content-encoding": "zstd"}
        body = zstandard.compress(b"".join(lines))
        reply = self._ask("POST", wire.INGEST, token, content=body, headers=headers)
        if reply.status == 413:
            raise TooLarge
        return self._read(reply, wire.Receipt)

    def revoke(self, token: str) -> None:
        self._read(self._ask("POST", wire.REVOKE, data={"token": token}), _Nothing)

    def device_flow(self, machine: str, show: Callable[[wire.DeviceCode], object]) -> str:
        """Has the user approve this machine in a browser, and returns its token."""
        asked = self._ask("POST", wire.DEVICE_CODE, data={"client_id": wire.CLIENT_ID, "machine": machine})
        code = self._read(asked, wire.DeviceCode)
        show(code)
        form = {"grant_type": wire.DEVICE_GRANT, "device_code": code.device_code, "client_id": wire.CLIENT_ID}
        interval, deadline = code.interval, time.monotonic() + code.expires_in
        while time.monotonic() < deadline:
            time.sleep(interval)
            try:
                answer = self._read(self._ask("POST", wire.TOKEN, data=form), _Answer)
            except RetryLater:
                answer = _Answer(error="slow_down")
            if answer.access_token:
                return answer.access_token
            if answer.error == "slow_down":
                interval += 5  # RFC 8628, section 3.5.
            elif answer.error == "access_denied":
                raise UserError("The login was declined in the browser.")
            elif answer.error == "expired_token":
                break
            elif answer.error != "authorization_pending":
                raise UserError(f"The server ended the login ({clean(answer.error)}). Try again.")
        raise UserError("The code expired before it was approved. Run `runglass login` again.")


class _Nothing(msgspec.Struct, forbid_unknown_fields=True):
    """A proxy's refusal in JSON must not pass for it."""


class _Answer(msgspec.Struct):
    access_token: str = ""
    error: str = ""
