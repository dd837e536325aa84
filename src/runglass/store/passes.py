"""What expires: sign-ins, single-use links, logins that wait for an answer, and rate limits."""

from typing import Literal, NamedTuple

from runglass.store.database import Database

Kind = Literal["sign-in", "link"]


def add(db: Database, kind: Kind, digest: str, member: int, expires_at: int) -> None:
    db.run("INSERT INTO passes VALUES (?, ?, ?, ?)", (digest, kind, member, expires_at))


def holder(db: Database, kind: Kind, digest: str, now: int) -> int | None:
    sql = "SELECT member FROM passes WHERE digest = ? AND kind = ? AND expires_at > ?"
    return next((member for (member,) in db.rows(sql, (digest, kind, now))), None)


def take(db: Database, digest: str) -> bool:
    """Of several who try at once, one gets True."""
    return db.run("DELETE FROM passes WHERE digest = ?", (digest,)) == 1


def void(db: Database, kind: Kind, member: int) -> None:
    db.run("DELETE FROM passes WHERE member = ? AND kind = ?", (member, kind))


class Device(NamedTuple):
    digest: str
    user_code: str
    name: str
    expires_at: int
    polled_at: int
    member: int | None
    approved: int | None


def add_device(db: Database, digest: str, user_code: str, name: str, expires_at: int) -> bool:
    """False if the user code is taken."""
    sql = (
        "INSERT INTO devices (digest, user_code, name, expires_at) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
    )
    return db.run(sql, (digest, user_code, name, expires_at)) == 1


def device(db: Database, by: Literal["digest", "user_code"], value: str) -> Device | None:
    rows = db.rows(f"SELECT {', '.join(Device._fields)} FROM devices WHERE {by} = ?", (value,))
    return next((Device(*row) for row in rows), None)


def answer_device(db: Database, digest: str, member: int, approved: bool) -> bool:
    sql = "UPDATE devices SET member = ?, approved = ? WHERE digest = ? AND member IS NULL"
    return db.run(sql, (member, int(approved), digest)) == 1


def note_poll(db: Database, digest: str, now: int) -> None:
    db.run("UPDATE devices SET polled_at = ? WHERE digest = ?", (now, digest))


def take_device(db: Database, digest: str) -> bool:
    return db.run("DELETE FROM devices WHERE digest = ?", (digest,)) == 1


def void_devices(db: Database, member: int) -> None:
    db.run("DELETE FROM devices WHERE member = ?", (member,))


def spend(db: Database, name: str, window_ms: int, now: int) -> tuple[int, int]:
    """Counts one use in a window that the first use opens. Returns the uses so far and the window's end."""
    [(used, ends_at)] = db.rows(
        "INSERT INTO rates VALUES (?, ?, 1) ON CONFLICT (name) DO UPDATE SET"
        " used = CASE WHEN rates.ends_at > ? THEN rates.used + 1 ELSE 1 END,"
        " ends_at = CASE WHEN rates.ends_at > ? THEN rates.ends_at ELSE excluded.ends_at END"
        " RETURNING used, ends_at",
        (name, now + window_ms, now, now),
    )
    return used, ends_at


def refund(db: Database, name: str) -> None:
    db.run("UPDATE rates SET used = used - 1 WHERE name = ? AND used > 0", (name,))


def reset_rate(db: Database, name: str) -> None:
    db.run("DELETE FROM rates WHERE name = ?", (name,))


def sweep(db: Database, before: int) -> None:
    db.run("DELETE FROM passes WHERE expires_at < ?", (before,))
    db.run("DELETE FROM devices WHERE expires_at < ?", (before,))
    db.run("DELETE FROM rates WHERE ends_at < ?", (before,))
