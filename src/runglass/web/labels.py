"""Names and times as pages show them."""

from datetime import datetime, tzinfo

from runglass import clock
from runglass.reports import words
from runglass.reports.filters import local


def project(name: str | None) -> str:
    """`acme/shop` for `github.com/acme/shop`."""
    host, _, rest = (name or "Unknown project").partition("/")
    return rest if "." in host and rest else name or host


def path(name: str, most: int = 46) -> str:
    """A long one loses its first folders, since its end tells more."""
    _, slash, rest = name[-most:].partition("/")
    return f"…/{rest}" if len(name) > most and slash else name


def sentence(name: str) -> str:
    """`Plan execution` for `plan_execution`."""
    return name[:1].upper() + name[1:].replace("_", " ")


def instant(at: int | str) -> int:
    return clock.to_ms(datetime.fromisoformat(at)) if isinstance(at, str) else at


def moment(at: int | str, zone: tzinfo | None, now: int, seconds: bool = False) -> str:
    """As short as it can be without doubt: `14:05`, `Jan 2, 14:05`, `Dec 30 2026, 14:05`."""
    then, today = local(instant(at), zone), local(now, zone)
    time = f"{then:%H:%M:%S}" if seconds else f"{then:%H:%M}"
    if then.date() == today.date():
        return time
    return f"{then:%b} {then.day}{f' {then.year}' * (then.year != today.year)}, {time}"


def dollar_tick(usd: float) -> str:
    if usd >= 1000 or usd == round(usd):
        return f"${count_tick(usd)}"
    whole, _, cents = f"{usd:.8f}".rstrip("0").partition(".")
    return f"${whole}.{cents:0<2}"


def count_tick(count: float) -> str:
    """A round number without the zeros that `words.tokens` keeps for width."""
    text = words.tokens(count) if count >= 1000 else f"{count:g}"
    number = text.rstrip("kMBTP")
    return f"{float(number):g}{text[len(number) :]}"
