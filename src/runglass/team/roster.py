"""Who is in the team, and whether their machines still report."""

from typing import Literal, NamedTuple

from runglass import limits
from runglass.store import members, tokens
from runglass.store.database import Database
from runglass.store.members import Member

Standing = Literal["reporting", "stopped", "never sent", "invited", "removed"]


class Listed(NamedTuple):
    member: Member
    standing: Standing
    tokens: int
    sent_at: int | None


def _standing(member: Member, live_tokens: int, sent_at: int | None, now: int) -> Standing:
    if member.removed_at is not None:
        return "removed"
    if sent_at is None:
        return "never sent" if live_tokens or member.joined_at or member.role == "service" else "invited"
    return "reporting" if live_tokens and now - sent_at < limits.STOPPED_AFTER_S * 1000 else "stopped"


def roster(db: Database, now: int) -> list[Listed]:
    activity = tokens.activity(db)
    return [
        Listed(member, _standing(member, live, sent_at, now), live, sent_at)
        for member in members.everyone(db)
        for live, sent_at in [activity.get(member.id, (0, None))]
    ]
