"""What a team server reads from its environment. Prices, budgets and retention are in its config.toml."""

import logging
from collections.abc import Mapping
from typing import NamedTuple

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


def read_environment(home: Home, environ: Mapping[str, str]) -> Environment:
    def value(name: str) -> str | None:
        # An environment file saved on Windows leaves a carriage return at the end.
        return environ.get(f"RUNGLASS_{name}", "").strip() or None

    provider = None
    issuer, client_id = value("OIDC_ISSUER"), value("OIDC_CLIENT_ID")
    if issuer and client_id:
        domains = (value("OIDC_DOMAINS") or "").lower().replace(",", " ").replace("@", " ").split()
        trust = (value("OIDC_TRUST_EMAIL") or "").lower() in ("1", "true", "yes")
        secure_url(issuer)
        provider = Provider(issuer, client_id, value("OIDC_CLIENT_SECRET"), frozenset(domains), trust)
    elif issuer or client_id:
        raise UserError("OpenID Connect needs both RUNGLASS_OIDC_ISSUER and RUNGLASS_OIDC_CLIENT_ID.")
    url = value("URL")
    return Environment(
        value("DATABASE_URL") or f"sqlite:///{home.data / 'team.db'}",
        url and server_url(url),
        value("METRICS_TOKEN"),
        provider,
    )
