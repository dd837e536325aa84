"""One POST, for `webhook` and `otlp`. Errors name no address or header: either can be the secret."""

import os
import re
import ssl
import time
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import NamedTuple

import httpx

from runglass import clock, limits
from runglass.errors import UserError
from runglass.reporters.builtin.options import Secret, Settings, reveal
from runglass.reporters.protocol import Refused, RetryLater
from runglass.version import __version__

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")


class Endpoint(Settings, kw_only=True):
    url: Secret
    headers: dict[str, Secret] = {}
    ca_file: str | None = None
    proxy: Secret | None = None


class Target(NamedTuple):
    client: httpx.Client
    url: httpx.URL
    headers: httpx.Headers
    timeout: float


def _address(key: str, secret: Secret) -> httpx.URL:
    try:
        url = httpx.URL(reveal(secret))
        if url.scheme in ("http", "https") and url.host and 0 < (url.port or 80) < 1 << 16:
            return url
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise UserError(f"`{key}` must be an address that starts with http:// or https://.")


@lru_cache(maxsize=limits.MAX_REPORTERS)
def _client(ca_file: str | None, proxy: httpx.URL | None) -> httpx.Client:
    """Kept, for its open connections. It follows no redirect, which would take the headers elsewhere."""
    try:
        trusted = ssl.create_default_context(cafile=os.path.expanduser(ca_file)) if ca_file else True
    except OSError:
        raise UserError(f"`ca_file`: {ca_file} is no readable file of PEM certificates.") from None
    return httpx.Client(verify=trusted, proxy=proxy, headers={"User-Agent": f"runglass/{__version__}"})


def target(endpoint: Endpoint) -> Target:
    headers = httpx.Headers()
    for name, secret in endpoint.headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise UserError("A name in `headers` has a space, a colon or another sign that no header's has.")
        if not ((value := reveal(secret)).isascii() and value.isprintable()):
            raise UserError(f"The header {name} must be one line of ASCII.")
        headers[name] = value
    url = _address("url", endpoint.url)
    proxy = None if endpoint.proxy is None else _address("proxy", endpoint.proxy)
    return Target(_client(endpoint.ca_file, proxy), url, headers, endpoint.timeout)


def retry_after(response: httpx.Response) -> float | None:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    text = response.headers.get("Retry-After", "").strip()
    try:
        if re.fullmatch(r"[0-9.]+", text):
            return float(text)
        return max(clock.to_ms(parsedate_to_datetime(text)) - clock.now(), 0) / 1000
    except (ValueError, OverflowError):
        return None


def start_of(response: httpx.Response, deadline: float) -> bytes:
    """As much of a streamed body as the limit allows and as comes in time. Ask for it uncompressed."""
    answer = bytearray()
    for piece in response.iter_raw():
        answer += piece
        if len(answer) > limits.MAX_ANSWER_BYTES or time.monotonic() > deadline:
            break
    return bytes(answer)


def post(to: Target, body: bytes, headers: dict[str, str]) -> tuple[httpx.Response, bytes]:
    """The response and the start of its body, whatever its status."""
    sent = to.headers.copy()
    sent.update({**headers, "Accept-Encoding": "identity"})
    deadline = time.monotonic() + to.timeout
    try:
        with to.client.stream("POST", to.url, content=body, headers=sent, timeout=to.timeout) as response:
            return response, start_of(response, deadline)
    except httpx.TimeoutException:
        raise RetryLater(f"No answer within {to.timeout:g} s.") from None
    except httpx.ConnectError as error:  # The system's words, such as "Connection refused".
        raise RetryLater(f"Cannot connect: {str(error).replace(to.url.host, 'the host')}.") from None
    except httpx.HTTPError as error:
        raise RetryLater(f"The connection failed: {type(error).__name__}.") from None


def failure(response: httpx.Response, for_good: bool) -> Exception:
    code = response.status_code
    text = f"The receiver answered {code} {httpx.codes.get_reason_phrase(code)}".strip() + "."
    if response.is_redirect:
        text += " Redirects are not followed: put the final address in `url`."
    return Refused(text) if for_good else RetryLater(text, retry_after(response))
