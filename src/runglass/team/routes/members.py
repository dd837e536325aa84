"""What only an admin may see and do: the members, their links, roles and tokens, and removing them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from litestar import Response, get, post
from litestar.exceptions import NotFoundException
from litestar.response import Redirect

from runglass import clock, limits
from runglass.errors import UserError
from runglass.store import members, tokens
from runglass.store.members import Member
from runglass.team import accounts, erasure
from runglass.team.door import Form, member_visit, origin
from runglass.team.roster import roster
from runglass.team.routes.account import RowId
from runglass.web.render import page
from runglass.web.site import AnyRequest, Visit


@contextmanager
def _about(request: AnyRequest, id: int) -> Iterator[tuple[Member, Visit]]:
    with member_visit(request, admin=True) as (_, visit):
        if (member := members.get(visit.db, id)) is None:
            raise NotFoundException("There is no such member.")
        yield member, visit


def _handout(request: AnyRequest, visit: Visit, email: str, **secret: str) -> Response[str]:
    """The one time that a link or a token is shown."""
    values: dict[str, Any] = {"link": None, "token": None, **secret}
    days = limits.LINK_S // 86400
    return page(request, visit, "handout.html", email=email, origin=origin(request), days=days, **values)


@get("/members", sync_to_thread=True)
def everyone(request: AnyRequest) -> Response[str]:
    with member_visit(request, admin=True) as (_, visit):
        return page(request, visit, "members.html", listed=roster(visit.db, clock.now()))


@post("/members", sync_to_thread=True)
def add(request: AnyRequest, form: Form) -> Response[str]:
    with member_visit(request, admin=True) as (_, visit):
        email, role = accounts.address(form.get("email", "")), form.get("role")
        if role == "service":
            token = accounts.service_token(visit.db, email, form.get("name", "CI"), clock.now())
            return _handout(request, visit, email, token=token)
        link = accounts.invite(visit.db, email, clock.now(), admin=role == "admin")
        return _handout(request, visit, email, link=link)


@get("/members/{id:int}", sync_to_thread=True)
def one(request: AnyRequest, id: RowId) -> Response[str]:
    with _about(request, id) as (member, visit):
        [entry] = [entry for entry in roster(visit.db, clock.now()) if entry.member.id == id]
        return page(request, visit, "member.html", entry=entry, member=member, tokens=tokens.of(visit.db, id))


@post("/members/{id:int}/reset", sync_to_thread=True)
def reset(request: AnyRequest, id: RowId) -> Response[str]:
    with _about(request, id) as (member, visit):
        return _handout(request, visit, member.email, link=accounts.reset(visit.db, member, clock.now()))


@post("/members/{id:int}/role", sync_to_thread=True)
def set_role(request: AnyRequest, id: RowId, form: Form) -> Redirect:
    with _about(request, id) as (member, visit):
        accounts.set_role(visit.db, member, "admin" if form.get("role") == "admin" else "member")
    return Redirect(f"/members/{id}", status_code=303)


@post("/members/{id:int}/remove", sync_to_thread=True)
def remove(request: AnyRequest, id: RowId) -> Redirect:
    with _about(request, id) as (member, visit):
        accounts.remove(visit.db, member, clock.now())
    return Redirect(f"/members/{id}", status_code=303)


@post("/members/{id:int}/delete", sync_to_thread=True)
def delete(request: AnyRequest, id: RowId, form: Form) -> Redirect:
    with _about(request, id) as (member, visit):
        if form.get("email", "").strip().lower() != member.email:
            raise UserError(f"Nothing was deleted: type {member.email} to confirm.")
        erasure.delete_member(visit.db, member, clock.now())
    return Redirect("/members", status_code=303)


ROUTES = [everyone, add, one, reset, set_role, remove, delete]
