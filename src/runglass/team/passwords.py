"""Signing a browser in: by password, or by a link that sets one."""

import unicodedata
from functools import cache
from threading import Semaphore

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from runglass import limits
from runglass.errors import UserError
from runglass.store import members, passes
from runglass.store.database import Database
from runglass.store.members import Member
from runglass.team.accounts import address
from runglass.team.secrets import digest, new_secret, spend

_hasher = PasswordHasher()
_hashing = Semaphore(limits.CONCURRENT_HASHES)

WRONG = "The email address or the password is wrong."
USED = "This link has been used or has expired. Ask an admin for a new one."


def _typed(password: str) -> bytes:
    """Keyboards differ in how they spell `é`."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


def _hash(password: str) -> str:
    if not limits.MIN_PASSWORD_CHARS <= len(password) <= limits.MAX_PASSWORD_CHARS:
        raise UserError(
            f"A password has {limits.MIN_PASSWORD_CHARS} to {limits.MAX_PASSWORD_CHARS} characters."
        )
    with _hashing:
        return _hasher.hash(_typed(password))


@cache
def _decoy() -> str:
    return _hash(new_secret())


def _attempts(email: str) -> str:
    return f"password {digest(email)}"


def _verified(db: Database, email: str, password: str, source: str, now: int) -> Member:
    spend(db, f"address {source}", limits.ADDRESS_RATE, now)
    spend(db, _attempts(email), limits.PASSWORD_RATE, now)
    member = members.by_email(db, email)
    # An unknown address takes as long as a known one, so the time tells nobody who is a member.
    stored = (member and member.password) or _decoy()
    try:
        with _hashing:
            _hasher.verify(stored, _typed(password))
    except VerifyMismatchError:
        member = None
    if member is None:
        raise UserError(WRONG)
    passes.refund(db, f"address {source}")
    passes.reset_rate(db, _attempts(email))
    return member


def admit(db: Database, member: Member, now: int) -> str:
    """Returns a cookie's value, unless the member was removed or reset while they were being checked."""
    with db.transaction():
        current = members.get(db, member.id)
        if current is None or not current.may_sign_in or current.password != member.password:
            raise UserError(WRONG)
        members.change(db, member.id, joined_at=current.joined_at or now)
        secret = new_secret()
        passes.add(db, "sign-in", digest(secret), member.id, now + limits.TEAM_SIGN_IN_S * 1000)
    return secret


def sign_in(db: Database, email: str, password: str, source: str, now: int) -> str:
    return admit(db, _verified(db, address(email), password, source, now), now)


def holder(db: Database, kind: passes.Kind, secret: str, now: int) -> Member | None:
    id = passes.holder(db, kind, digest(secret), now)
    member = None if id is None else members.get(db, id)
    return member if member and member.may_sign_in else None


def use_link(db: Database, secret: str, password: str, now: int) -> str:
    member = holder(db, "link", secret, now)
    if member is None:
        raise UserError(USED)
    hashed = _hash(password)
    with db.transaction():
        if not passes.take(db, digest(secret)):
            raise UserError(USED)
        return _replace(db, member, hashed, now)


def change_password(db: Database, member: Member, old: str, new: str, source: str, now: int) -> str:
    hashed = _hash(new)
    member = _verified(db, member.email, old, source, now)
    with db.transaction():
        admit(db, member, now)
        return _replace(db, member, hashed, now)


def _replace(db: Database, member: Member, hashed: str, now: int) -> str:
    """A new password signs every other browser out."""
    members.change(db, member.id, password=hashed)
    passes.void(db, "sign-in", member.id)
    passes.reset_rate(db, _attempts(member.email))
    return admit(db, member._replace(password=hashed), now)
