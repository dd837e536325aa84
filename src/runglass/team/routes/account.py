"""A member's own page: their machines' tokens, their password, and approving a login."""

from typing import Annotated, Any

from litestar import Response, get, post
from litestar.exceptions import NotFoundException
from litestar.params import PathParameter
from litestar.response import Redirect

from runglass import clock, limits
from runglass.errors import UserError
from runglass.store import tokens
from runglass.store.members import Member
from runglass.team import devices, passwords
from runglass.team.door import Form, member_visit, origin, source
from runglass.team.routes.signin import signed_in, status_of
from runglass.web.render import page
from runglass.web.site import AnyRequest, Visit

RowId = Annotated[int, PathParameter(ge=0, le=2**63 - 1)]


def _account(
    request: AnyRequest, member: Member, visit: Visit, error: UserError | None = None
) -> Response[str]:
    values: dict[str, Any] = {"member": member, "tokens": tokens.of(visit.db, member.id), "error": error}
    status = status_of(error) if error else 200
    return page(request, visit, "account.html", status, origin=origin(request), limits=limits, **values)


@get("/account", sync_to_thread=True)
def account(request: AnyRequest) -> Response[str]:
    with member_visit(request) as (member, visit):
        return _account(request, member, visit)


@post("/account/password", sync_to_thread=True)
def change_password(request: AnyRequest, form: Form) -> Response[Any]:
    with member_visit(request) as (member, visit):
        old, new = form.get("old", ""), form.get("password", "")
        try:
            secret = passwords.change_password(visit.db, member, old, new, source(request), clock.now())
        except UserError as error:
            return _account(request, member, visit, error)
    return signed_in(request, secret, "/account?changed=1")


@post("/tokens/{id:int}/revoke", sync_to_thread=True)
def revoke(request: AnyRequest, id: RowId) -> Redirect:
    with member_visit(request) as (member, visit):
        token = tokens.get(visit.db, id)
        if token is None or (token.member != member.id and member.role != "admin"):
            raise NotFoundException("There is no such token, or it has been revoked already.")
        tokens.revoke(visit.db, id, clock.now())
    return Redirect("/account" if token.member == member.id else f"/members/{token.member}", status_code=303)


def _device(
    request: AnyRequest, member: Member, error: UserError | None = None, **values: Any
) -> Response[str]:
    values = {"member": member, "error": error, "device": None, "approved": None, **values}
    return page(request, None, "device.html", status_of(error) if error else 200, **values)


@get("/device", sync_to_thread=True)
def device_page(request: AnyRequest) -> Response[str]:
    with member_visit(request) as (member, visit):
        typed = request.query_params.get("user_code")
        try:
            return _device(
                request, member, device=typed and devices.waiting(visit.db, member, typed, clock.now())
            )
        except UserError as error:
            return _device(request, member, error)


@post("/device", sync_to_thread=True)
def answer_device(request: AnyRequest, form: Form) -> Response[str]:
    with member_visit(request) as (member, visit):
        approved = form.get("answer") == "approve"
        try:
            devices.answer(visit.db, member, form.get("user_code", ""), approved, clock.now())
        except UserError as error:
            return _device(request, member, error)
        return _device(request, member, approved=approved)


ROUTES = [account, change_password, revoke, device_page, answer_device]
