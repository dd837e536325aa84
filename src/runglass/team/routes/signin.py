"""Signing in and out: by password, by an invitation's link, or at the organisation's provider."""

import re
from typing import Any
from urllib.parse import quote, unquote

from litestar import Response, get, post
from litestar.exceptions import NotFoundException
from litestar.params import FromPath
from litestar.response import Redirect

from runglass import clock, limits
from runglass.errors import UserError
from runglass.store import members, passes
from runglass.store.pool import Unavailable
from runglass.team import oidc, passwords
from runglass.team.door import OPEN, SIGN_IN, Form, cookie, origin, read_cookie, source, team_of
from runglass.team.secrets import TooOften, digest
from runglass.web.render import page
from runglass.web.site import AnyRequest

_ATTEMPT = "runglass-oidc"
_CALLBACK = "/oidc/callback"


def _inside(path: str | None) -> str:
    """Where to go after signing in: never another site."""
    return path if path and re.fullmatch(r"/(?![/\\])[!-~]{0,2000}", path) else "/"


def signed_in(request: AnyRequest, secret: str, path: str) -> Redirect:
    return Redirect(path, status_code=303, cookies=[cookie(request, SIGN_IN, secret, limits.TEAM_SIGN_IN_S)])


def status_of(error: UserError) -> int:
    return 429 if isinstance(error, TooOften) else 503 if isinstance(error, Unavailable) else 400


def _form(
    request: AnyRequest, wanted: str | None, email: str = "", error: UserError | None = None
) -> Response[str]:
    team = team_of(request)
    with team.pool.connection() as db:
        founded = bool(members.admins(db))
    values: dict[str, Any] = {"next": _inside(wanted), "email": email, "error": error, "founded": founded}
    status = status_of(error) if error else 200
    response = page(request, None, "sign-in.html", status, provider=bool(team.single_sign_on), **values)
    if isinstance(error, TooOften):
        response.headers["retry-after"] = str(error.wait_s)
    return response


@get("/sign-in", opt=OPEN, sync_to_thread=True)
def sign_in_page(request: AnyRequest) -> Response[str]:
    return _form(request, request.query_params.get("next"))


@post("/sign-in", opt=OPEN, sync_to_thread=True)
def sign_in(request: AnyRequest, form: Form) -> Response[Any]:
    email = form.get("email", "")
    try:
        with team_of(request).pool.connection() as db:
            secret = passwords.sign_in(db, email, form.get("password", ""), source(request), clock.now())
    except UserError as error:
        return _form(request, form.get("next"), email, error)
    return signed_in(request, secret, _inside(form.get("next")))


@post("/sign-out", opt=OPEN, sync_to_thread=True)
def sign_out(request: AnyRequest) -> Redirect:
    with team_of(request).pool.connection() as db:
        passes.take(db, digest(read_cookie(request, SIGN_IN)))
    return Redirect("/sign-in", status_code=303, cookies=[cookie(request, SIGN_IN, "", 0)])


def _link_form(request: AnyRequest, secret: str, error: UserError | None = None) -> Response[str]:
    team = team_of(request)
    with team.pool.connection() as db:
        member = passwords.holder(db, "link", secret, clock.now())
    if member is None:
        raise NotFoundException(passwords.USED)
    values: dict[str, Any] = {"member": member, "error": error, "provider": bool(team.single_sign_on)}
    return page(request, None, "join.html", status_of(error) if error else 200, limits=limits, **values)


@get("/join/{secret:str}", opt=OPEN, sync_to_thread=True)
def link_page(request: AnyRequest, secret: FromPath[str]) -> Response[str]:
    """Only looking does not use the link up: mail filters open every link."""
    return _link_form(request, secret)


@post("/join/{secret:str}", opt=OPEN, sync_to_thread=True)
def use_link(request: AnyRequest, secret: FromPath[str], form: Form) -> Response[Any]:
    try:
        with team_of(request).pool.connection() as db:
            made = passwords.use_link(db, secret, form.get("password", ""), clock.now())
    except UserError as error:
        return _link_form(request, secret, error)
    return signed_in(request, made, "/account")


def _single_sign_on(request: AnyRequest) -> oidc.SingleSignOn:
    if found := team_of(request).single_sign_on:
        return found
    raise NotFoundException("This server has no OpenID Connect provider.")


@get("/oidc/start", opt=OPEN, sync_to_thread=True)
def go_to_provider(request: AnyRequest) -> Redirect:
    url, attempt = _single_sign_on(request).begin(origin(request) + _CALLBACK)
    kept = ".".join([*attempt, quote(_inside(request.query_params.get("next")), safe="")])
    return Redirect(url, status_code=303, cookies=[cookie(request, _ATTEMPT, kept, limits.LOGIN_S)])


@get(_CALLBACK, opt=OPEN, sync_to_thread=True)
def back_from_provider(request: AnyRequest) -> Response[Any]:
    single_sign_on = _single_sign_on(request)
    state, nonce, verifier, wanted, *_ = [*read_cookie(request, _ATTEMPT).split(".", 3), "", "", ""]
    response: Response[Any]
    try:
        attempt = oidc.Attempt(state, nonce, verifier)
        claims = single_sign_on.claims(origin(request) + _CALLBACK, attempt, request.query_params)
        with team_of(request).pool.connection() as db:
            member = oidc.member_for(db, single_sign_on.provider, claims, clock.now())
            response = signed_in(request, passwords.admit(db, member, clock.now()), _inside(unquote(wanted)))
    except UserError as error:
        response = _form(request, unquote(wanted), error=error)
    response.set_cookie(cookie(request, _ATTEMPT, "", 0))
    return response


ROUTES = [sign_in_page, sign_in, sign_out, link_page, use_link, go_to_provider, back_from_provider]
