"""Pings the user: on the desktop, or wherever an apprise URL leads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated

from msgspec import Meta

from runglass import clock, limits
from runglass.errors import UserError
from runglass.reporters.builtin import desktop
from runglass.reporters.builtin import options as shared
from runglass.reporters.builtin.messages import Message, is_due, message
from runglass.reporters.protocol import Event, Options, Refused, RetryLater

Sender = Callable[[Message], None]


class Settings(shared.Settings, kw_only=True):
    url: shared.Secret | None = None
    urls: list[shared.Secret] = []
    desktop: bool | None = None  # By default, where there is no URL.
    finished_after: Annotated[float, Meta(ge=0)] = limits.NOTIFY_FINISHED_AFTER_S


def _service(number: int, url: str, timeout: float) -> Sender:
    import apprise  # It takes long to load, and the desktop does without it.

    services = apprise.Apprise()
    if not services.add(url):
        raise UserError(f"URL {number} is not one that apprise can use here.")

    def send(ping: Message) -> None:
        # As plain text, apprise escapes it for the services that read markup.
        if not services.notify(
            ping.body, ping.title, ping.tone, body_format=apprise.NotifyFormat.TEXT, timeout=timeout
        ):
            raise RetryLater(f"The service at URL {number} did not take the message.")

    return send


def _senders(settings: Settings) -> list[Sender]:
    urls = [url for url in (settings.url, *settings.urls) if url is not None]
    senders = [_service(n, shared.reveal(url), settings.timeout) for n, url in enumerate(urls, 1)]
    if settings.desktop or (settings.desktop is None and not urls):
        senders.append(lambda ping: desktop.show(ping.title, ping.body, settings.timeout))
    if not senders:
        raise UserError("There is nowhere to send to. Give `urls`, or take out `desktop = false`.")
    return senders


def check(options: Options) -> None:
    settings = shared.read(options, Settings)
    _senders(settings)
    if not (settings.url or settings.urls) and (lack := desktop.missing()):
        raise UserError(lack)


def _attempt(ping: Message, send: Sender) -> str | None:
    try:
        send(ping)
    except RetryLater as error:
        return str(error)
    return None


def report(event: Event, options: Options) -> None:
    settings = shared.read(options, Settings)
    if not is_due(event, clock.now(), settings.finished_after):
        return
    senders = _senders(settings)
    with ThreadPoolExecutor() as pool:
        errors = [error for error in pool.map(partial(_attempt, message(event)), senders) if error]
    if errors:
        # Where some got it, another try would ping those twice, and hold up their next message.
        raise (RetryLater if len(errors) == len(senders) else Refused)(" ".join(errors))
