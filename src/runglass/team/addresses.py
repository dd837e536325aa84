"""Which addresses a token or a password may be sent to."""

from ipaddress import ip_address
from urllib.parse import SplitResult, urlsplit

from runglass.errors import UserError


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def secure_url(text: str) -> SplitResult:
    """Refuses plain HTTP except on loopback. The text is never quoted: it may hold a password."""
    try:
        parts = urlsplit(text)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not text.isprintable() or " " in text or "\\" in text or "@" in parts.netloc:
        raise UserError("That is not a server's address, such as https://runglass.example.com.")
    if parts.scheme == "http" and not is_loopback(parts.hostname):
        raise UserError(f"Plain HTTP is refused except on loopback. Use https://{parts.netloc}.")
    return parts


def server_url(text: str) -> str:
    """A team server's origin, from its bare name or the address of any of its pages."""
    text = text.strip()
    parts = secure_url(text if "://" in text else f"https://{text}")
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.lower().removesuffix(usual_port)}"
