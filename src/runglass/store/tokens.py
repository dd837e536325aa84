"""Ingest tokens, by their digests."""

from typing import NamedTuple

from runglass.store.database import Database


class Token(NamedTuple):
    id: int
    member: int
    name: str
    created_at: int
    sent_at: int | None


_LIVE = f"SELECT {', '.join(Token._fields)} FROM tokens WHERE revoked_at IS NULL"


def add(db: Database, member: int, digest: str, name: str, now: int) -> None:
    db.run(
        "INSERT INTO tokens (member, digest, name, created_at) VALUES (?, ?, ?, ?)",
        (member, digest, name, now),
    )


def find(db: Database, digest: str) -> Token | None:
    return next((Token(*row) for row in db.rows(f"{_LIVE} AND digest = ?", (digest,))), None)


def get(db: Database, id: int) -> Token | None:
    return next((Token(*row) for row in db.rows(f"{_LIVE} AND id = ?", (id,))), None)


def of(db: Database, member: int) -> list[Token]:
    return [Token(*row) for row in db.rows(f"{_LIVE} AND member = ? ORDER BY id DESC", (member,))]


def use(db: Database, id: int, now: int) -> bool:
    """Notes a batch. False if the token has been revoked meanwhile."""
    return db.run("UPDATE tokens SET sent_at = ? WHERE id = ? AND revoked_at IS NULL", (now, id)) == 1


def revoke(db: Database, id: int, now: int) -> None:
    db.run("UPDATE tokens SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL", (now, id))


def revoke_all(db: Database, member: int, now: int) -> None:
    db.run("UPDATE tokens SET revoked_at = ? WHERE member = ? AND revoked_at IS NULL", (now, member))


def activity(db: Database) -> dict[int, tuple[int, int | None]]:
    """For each member who ever had a token: how many are live, and when the last batch came."""
    rows = db.rows("SELECT member, COUNT(*) - COUNT(revoked_at), MAX(sent_at) FROM tokens GROUP BY member")
    return {member: (live, sent_at) for member, live, sent_at in rows}
