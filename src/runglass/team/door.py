"""Who is at the server's door: a member's browser, a member's machine, or a stranger."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from litestar.connection import ASGIConnection
from litestar.datastructures import Cookie
from litestar.di import NamedDependency
from litestar.exceptions import NotAuthorizedException, PermissionDeniedException
from litestar.handlers import BaseRouteHandler

from runglass import clock
from runglass.errors import UserError
from runglass.store import members, tokens
from runglass.store.database import Database
from runglass.store.members import Member
from runglass.store.pool import Pool
from runglass.store.tokens import Token
from runglass.team import passwords
from runglass.team.addresses import server_url
from runglass.team.environment import REPRICING, Environment
from runglass.team.metrics import Metrics
from runglass.team.oidc import SingleSignOn
from runglass.team.secrets import digest
from runglass.team.terms import TermsFile
from runglass.web.site import AnyRequest, Link, Visit

AnyConnection = ASGIConnection[Any, Any, Any, Any]
Form = NamedDependency[dict[str, str]]

OPEN = {"own_auth": True}
# For a load balancer or Prometheus, which reach a process directly and over plain HTTP.
PROBE = {**OPEN, "probe": True}
SIGN_IN = "runglass-team"


@dataclass
class Team:
    """What one server process holds. Everything that must last or be shared is in the database."""

    environment: Environment
    pool: Pool
    terms: TermsFile
    single_sign_on: SingleSignOn | None
    metrics: Metrics = field(default_factory=Metrics)


def team_of(connection: AnyConnection) -> Team:
    team: Team = connection.app.state.team
    return team


def origin(connection: AnyConnection) -> str:
    """The server's address as members know it."""
    if url := team_of(connection).environment.url:
        return url
    try:
        return server_url(f"{connection.scope['scheme']}://{connection.headers.get('host', '')}")
    except UserError as error:
        raise PermissionDeniedException(
            "Plain HTTP is refused except on loopback. Put this server behind a TLS proxy,"
            " and set RUNGLASS_URL to its https address."
        ) from error


def source(connection: AnyConnection) -> str:
    """The network address that rate limits count against."""
    return digest(connection.client.host if connection.client else "")


async def guard(connection: AnyConnection, route: BaseRouteHandler) -> None:
    """Refuses plain HTTP from afar, and a form that another site has a member's browser send."""
    if route.opt.get("probe"):
        return
    ours, headers = origin(connection), connection.headers
    if connection.scope.get("method") not in ("GET", "HEAD"):
        site = headers.get("sec-fetch-site")
        if site != "same-origin" if site else headers.get("origin", ours) != ours:
            raise PermissionDeniedException("The server takes forms only from its own pages.")


async def read_form(request: AnyRequest) -> dict[str, str]:
    return {name: value for name, value in (await request.form()).items() if isinstance(value, str)}


def _cookie_name(request: AnyRequest, name: str) -> str:
    # With this prefix, a browser lets no other host of the domain set the cookie.
    return f"__Host-{name}" if origin(request).startswith("https:") else name


def cookie(request: AnyRequest, name: str, value: str, lasts_s: int) -> Cookie:
    key = _cookie_name(request, name)
    return Cookie(key, value=value, max_age=lasts_s, httponly=True, samesite="lax", secure=key != name)


def read_cookie(request: AnyRequest, name: str) -> str:
    return request.cookies.get(_cookie_name(request, name), "")


def bearer(request: AnyRequest) -> str:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def refuse_token() -> NotAuthorizedException:
    return NotAuthorizedException("The token is unknown or revoked.", headers={"www-authenticate": "Bearer"})


def token_of(db: Database, request: AnyRequest) -> Token:
    """A token can only send: no page and no report asks for one."""
    if token := tokens.find(db, digest(bearer(request))):
        return token
    raise refuse_token()


def _singles_out(request: AnyRequest) -> bool:
    """A member may see the team's totals, which one colleague's share of them is not."""
    asked = request.query_params.multi_items()
    return any(value and (name == "member" or (name, value) == ("by", "member")) for name, value in asked)


@contextmanager
def member_visit(request: AnyRequest, admin: bool = False) -> Iterator[tuple[Member, Visit]]:
    """Looks the member up for every request, so that a removal or a new role holds at once."""
    team, secret = team_of(request), read_cookie(request, SIGN_IN)
    if not secret:
        raise NotAuthorizedException("Sign in first.")
    with team.pool.connection() as db:
        member = passwords.holder(db, "sign-in", secret, clock.now())
        if member is None:
            raise NotAuthorizedException("Sign in first.")
        is_admin, terms = member.role == "admin", team.terms.current()
        if admin and not is_admin:
            raise PermissionDeniedException("Only an admin may do this.")
        notice = team.terms.problem if is_admin else None
        if members.outdated(db):
            notice = REPRICING
        yield (
            member,
            Visit(
                db,
                terms.config,
                terms.prices,
                sessions=None if is_admin else (member.id,),
                totals=None if is_admin or not _singles_out(request) else (member.id,),
                names=members.names(db) if is_admin else {member.id: member.email},
                links=[Link("Team", "/team", "team"), *[Link("Members", "/members", "key")] * is_admin],
                account=Link(member.email, "/account", "person"),
                notice=notice,
            ),
        )


@contextmanager
def visit(request: AnyRequest) -> Iterator[Visit]:
    with member_visit(request) as (_, visiting):
        yield visiting
