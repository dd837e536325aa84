"""The server's side of `runglass login`: the device authorization grant of RFC 8628."""

import secrets

from runglass import limits
from runglass.errors import UserError
from runglass.store import members, passes
from runglass.store.database import Database
from runglass.store.members import Member
from runglass.store.passes import Device
from runglass.team.accounts import issue_token, token_name
from runglass.team.secrets import digest, new_secret, spend

# Section 6.1's alphabet: no vowels, so no words, and nothing that looks like a digit.
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
_UNKNOWN = "No login is waiting with that code. Check it, or run `runglass login` again."


class NotGranted(Exception):
    """Its text is one of the error codes of section 3.5."""


def _spelt(typed: str) -> str:
    letters = "".join(c for c in typed.upper() if c in _LETTERS)
    return f"{letters[:4]}-{letters[4:]}"


def begin(db: Database, machine: str, source: str, now: int) -> tuple[str, str]:
    """Returns the device code, which the machine keeps, and the user code, which it shows."""
    spend(db, f"login {source}", limits.LOGIN_RATE, now)
    device_code = new_secret()
    while True:
        user_code = _spelt("".join(secrets.choice(_LETTERS) for _ in range(8)))
        expires_at = now + limits.LOGIN_S * 1000
        if passes.add_device(db, digest(device_code), user_code, token_name(machine), expires_at):
            return device_code, user_code


def waiting(db: Database, member: Member, typed: str, now: int) -> Device:
    attempts = f"user code {member.id}"
    spend(db, attempts, limits.USER_CODE_RATE, now)
    device = passes.device(db, "user_code", _spelt(typed))
    if device is None or device.member is not None or device.expires_at <= now:
        raise UserError(_UNKNOWN)
    passes.refund(db, attempts)
    return device


def answer(db: Database, member: Member, typed: str, approved: bool, now: int) -> None:
    if not passes.answer_device(db, waiting(db, member, typed, now).digest, member.id, approved):
        raise UserError(_UNKNOWN)


def redeem(db: Database, device_code: str, now: int) -> str:
    """The machine's token, once. It is made only now, so it never lies in the database."""
    device = passes.device(db, "digest", digest(device_code))
    if device is None:
        raise NotGranted("invalid_grant")
    if device.expires_at <= now:
        raise NotGranted("expired_token")
    if device.member is None:
        passes.note_poll(db, device.digest, now)
        # Half the interval allows for uneven networks and for servers whose clocks differ.
        hasty = now - device.polled_at < limits.LOGIN_POLL_S * 500
        raise NotGranted("slow_down" if hasty else "authorization_pending")
    with db.transaction():
        member = members.get(db, device.member)
        if not device.approved or member is None or not member.may_sign_in:
            raise NotGranted("access_denied")
        if not passes.take_device(db, device.digest):
            raise NotGranted("invalid_grant")
        return issue_token(db, member, device.name, now)
