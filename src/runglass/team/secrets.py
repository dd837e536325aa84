"""Secrets that the server hands out and keeps only as digests, and the rates at which they may be tried."""

import hashlib
import math
import secrets

from runglass.errors import UserError
from runglass.store import passes
from runglass.store.database import Database

# Lets a secret scanner, and a person, tell a leaked token for what it is.
TOKEN_PREFIX = "rgt_"


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def digest(secret: str) -> str:
    """256 random bits need neither salt nor a slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class TooOften(UserError):
    def __init__(self, wait_s: int) -> None:
        wait = f"{wait_s} s" if wait_s < 120 else f"{math.ceil(wait_s / 60)} minutes"
        super().__init__(f"Too many attempts. Try again in {wait}.")
        self.wait_s = wait_s


def spend(db: Database, name: str, rate: tuple[int, int], now: int) -> None:
    """Counts an attempt before it is made, so that many at once cannot slip past the limit."""
    allowed, window_s = rate
    used, ends_at = passes.spend(db, name, window_s * 1000, now)
    if used > allowed:
        raise TooOften(math.ceil((ends_at - now) / 1000))
