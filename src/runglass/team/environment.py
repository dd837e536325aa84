"""What a team server reads from its environment. Prices, budgets and retention are in its config.toml."""

import logging
import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import NamedTuple
from urllib.parse import SplitResult

from runglass.errors import UserError
from runglass.home import Home
from runglass.team.addresses import secure_url, server_url

log = logging.getLogger("runglass.team")

# The setting in which a server leaves its address, for the links that `runglass team` prints.
SERVED_AT = "team.url"
REPRICING = "Prices have changed, and the server is working costs out again. Some are still out of date."


class Provider(NamedTuple):
    issuer: str
    client_id: str
    client_secret: str | None
    domains: frozenset[str]  # Whoever has an address in one of these may join without an invitation.
    trust_email: bool  # For a provider that never says whether an address is verified.


class Environment(NamedTuple):
    database_url: str
    url: str | None = None
    metrics_token: str | None = None
    provider: Provider | None = None


_NAMES = (
    *("URL", "DATABASE_URL", "METRICS_TOKEN", "OIDC_ISSUER", "OIDC_CLIENT_ID", "OIDC_CLIENT_SECRET"),
    *("OIDC_DOMAINS", "OIDC_TRUST_EMAIL"),
)
_YES, _NO = ("1", "true", "yes"), ("0", "false", "no", "off")


def _values(environ: Mapping[str, str]) -> dict[str, str]:
    """By name without the prefix. A misspelt RUNGLASS_DATABASE_URL must not pass for a choice of SQLite."""
    values = {}
    for variable, text in environ.items():
        if not variable.upper().startswith("RUNGLASS_"):
            continue
        name, text = variable[len("RUNGLASS_") :].strip().upper(), text.strip()
        for meant in get_close_matches(name, _NAMES, 1, 0.85):
            if f"RUNGLASS_{meant}" not in environ:
                raise UserError(f"There is no setting {variable!r}. Did you mean RUNGLASS_{meant}?")
        # systemd takes an environment file's quotes off, and Docker hands them on.
        values[name] = text[1:-1] if text[:1] == text[-1:] in ("'", '"') else text
    return {name: text for name, text in values.items() if text}


def _address(name: str, text: str) -> SplitResult:
    try:
        return secure_url(text)
    except UserError as error:
        raise UserError(f"RUNGLASS_{name}: {error}") from error


def _provider(values: dict[str, str]) -> Provider | None:
    issuer, client_id = values.get("OIDC_ISSUER"), values.get("OIDC_CLIENT_ID")
    if not (issuer and client_id):
        if issuer or client_id:
            raise UserError("OpenID Connect needs both RUNGLASS_OIDC_ISSUER and RUNGLASS_OIDC_CLIENT_ID.")
        return None
    _address("OIDC_ISSUER", issuer)
    domains = values.get("OIDC_DOMAINS", "").lower().replace(",", " ").replace("@", " ").split()
    for domain in domains:
        if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", domain):
            raise UserError(
                f"RUNGLASS_OIDC_DOMAINS: {domain!r} is no domain. List whole ones, with commas between."
            )
    trust = values.get("OIDC_TRUST_EMAIL", "false").lower()
    if trust not in (*_YES, *_NO):
        raise UserError("RUNGLASS_OIDC_TRUST_EMAIL must be true or false.")
    return Provider(issuer, client_id, values.get("OIDC_CLIENT_SECRET"), frozenset(domains), trust in _YES)


def read_environment(home: Home, environ: Mapping[str, str]) -> Environment:
    values = _values(environ)
    url = values.get("URL")
    if url and _address("URL", url if "://" in url else f"https://{url}").path.strip("/"):
        raise UserError("RUNGLASS_URL cannot have a path: the server needs a host name or a port of its own.")
    return Environment(
        values.get("DATABASE_URL") or f"sqlite:///{home.data / 'team.db'}",
        url and server_url(url),
        values.get("METRICS_TOKEN"),
        _provider(values),
    )
