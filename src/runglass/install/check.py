"""One line of `doctor` and of the Health page."""

from msgspec import Struct


class Check(Struct):
    name: str
    ok: bool
    detail: str
    cure: str | None = None
