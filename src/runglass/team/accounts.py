"""Who is in the team, and what each may do. The dashboard and `runglass team` both come here."""

import re
import secrets

from runglass import limits
from runglass.capture.policy import clean
from runglass.errors import UserError
from runglass.store import members, passes, settings, tokens
from runglass.store.database import Database
from runglass.store.members import Member, Role
from runglass.team.secrets import TOKEN_PREFIX, digest, new_secret

_NAME_KEY = "team.name_key"


def address(text: str) -> str:
    """An email address as it is stored: letter case and surrounding space do not matter."""
    email = text.strip().lower()
    if len(email) > limits.MAX_EMAIL_CHARS:
        raise UserError(f"An email address has at most {limits.MAX_EMAIL_CHARS} characters.")
    if not email.isprintable() or not re.fullmatch(r"[^@ ]+@[^@ ]+", email):
        raise UserError("That is not an email address, such as ada@example.com.")
    return email


def _admitted(db: Database, text: str, role: Role, now: int) -> Member:
    """What sticks to a pasted address would make a member who can never sign in."""
    email = address(text)
    if (stray := re.search(r'[<>()\[\],;:"]|\.$', email)) and not members.by_email(db, email):
        raise UserError(f"Give one email address alone, without {stray[0]!r}.")
    return members.add(db, email, role, now)


def named(db: Database, email: str) -> Member:
    member = members.by_email(db, address(email))
    if member is None:
        raise UserError(f"{address(email)} is not in the team. `runglass team members` lists who is.")
    return member


def name_key(db: Database) -> str:
    """The key with which members hash names, so that the hashes agree."""
    if key := settings.get(db, _NAME_KEY):
        return key
    with db.transaction():
        key = settings.get(db, _NAME_KEY) or secrets.token_hex(32)
        settings.put(db, _NAME_KEY, key)
    return key


def found_team(db: Database, email: str, now: int) -> str:
    """Makes the first admin and returns their link's secret. Until that is used, it can be repeated."""
    with db.transaction():
        if others := [a.email for a in members.admins(db) if a.joined_at or a.email != address(email)]:
            raise UserError(
                f"The team already has an admin, {others[0]}."
                " `runglass team invite --admin EMAIL` adds another, or gives a new link."
            )
        return invite(db, email, now, admin=True)


def invite(db: Database, email: str, now: int, admin: bool = False) -> str:
    """Returns the secret of a single-use link that sets a password. A removed member comes back."""
    with db.transaction():
        member = _admitted(db, email, "member", now)
        keeps_role = member.role == "admin" and member.removed_at is None
        members.change(db, member.id, role="admin" if admin or keeps_role else "member", removed_at=None)
        passes.void(db, "link", member.id)
        secret = new_secret()
        passes.add(db, "link", digest(secret), member.id, now + limits.LINK_S * 1000)
    return secret


def reset(db: Database, member: Member, now: int) -> str:
    """Ends the member's password and sign-ins, and returns a new link's secret. Their tokens stay."""
    with db.transaction():
        if not _current(db, member).may_sign_in:
            raise UserError(f"{member.email} cannot sign in. Invite them instead.")
        members.change(db, member.id, password=None, subject=None)
        passes.void(db, "sign-in", member.id)
        return invite(db, member.email, now)


def issue_token(db: Database, member: Member, name: str, now: int) -> str:
    token = TOKEN_PREFIX + new_secret()
    with db.transaction():
        if _current(db, member).removed_at is not None:
            raise UserError(f"{member.email} has been removed. Invite them again first.")
        tokens.add(db, member.id, digest(token), token_name(name), now)
    return token


def token_name(text: str) -> str:
    return clean(text.strip()[: limits.MAX_TOKEN_NAME_CHARS]) or "unnamed"


def service_token(db: Database, email: str, name: str, now: int) -> str:
    """A token for a member. One who is new becomes a service account, which cannot sign in."""
    return issue_token(db, _admitted(db, email, "service", now), name, now)


def set_role(db: Database, member: Member, role: Role) -> None:
    with db.transaction():
        if not _current(db, member).may_sign_in:
            raise UserError(f"{member.email} cannot sign in. Invite them first.")
        if role != "admin":
            _keep_an_admin(db, member)
        members.change(db, member.id, role=role)


def remove(db: Database, member: Member, now: int) -> None:
    """Ends every kind of access at once. What the member sent stays in the team's totals."""
    with db.transaction():
        _keep_an_admin(db, member)
        # In the order in which an upload takes the same rows, so that the two cannot deadlock.
        tokens.revoke_all(db, member.id, now)
        members.change(db, member.id, removed_at=now, password=None, subject=None)
        passes.void(db, "sign-in", member.id)
        passes.void(db, "link", member.id)
        passes.void_devices(db, member.id)


def _current(db: Database, member: Member) -> Member:
    """The member as they are now that this transaction is the only one that changes accounts."""
    return named(db, member.email)


def _keep_an_admin(db: Database, leaving: Member) -> None:
    if [admin.id for admin in members.admins(db)] == [leaving.id]:
        raise UserError(f"{leaving.email} is the only admin. Make someone else an admin first.")
