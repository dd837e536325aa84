"""The `members` table."""

from typing import Literal, NamedTuple

from runglass.store.database import Database

Role = Literal["admin", "member", "service"]


class Member(NamedTuple):
    id: int
    email: str
    role: Role
    created_at: int
    joined_at: int | None
    removed_at: int | None
    password: str | None
    subject: str | None
    derived_by: str | None
    rejected: int

    @property
    def may_sign_in(self) -> bool:
        return self.removed_at is None and self.role != "service"


def _select(db: Database, where: str, *parameters: object) -> list[Member]:
    sql = f"SELECT {', '.join(Member._fields)} FROM members WHERE {where} ORDER BY email"
    return [Member(*row) for row in db.rows(sql, parameters)]


def everyone(db: Database) -> list[Member]:
    return _select(db, "1 = 1")


def admins(db: Database) -> list[Member]:
    return _select(db, "role = 'admin' AND removed_at IS NULL")


def get(db: Database, id: int) -> Member | None:
    return next(iter(_select(db, "id = ?", id)), None)


def by_email(db: Database, email: str) -> Member | None:
    return next(iter(_select(db, "email = ?", email)), None)


def by_subject(db: Database, subject: str) -> Member | None:
    return next(iter(_select(db, "subject = ?", subject)), None)


def names(db: Database) -> dict[int, str]:
    return dict(db.rows("SELECT id, email FROM members"))


def add(db: Database, email: str, role: Role, now: int) -> Member:
    """A member with this address, new or not."""
    db.run(
        "INSERT INTO members (email, role, created_at) VALUES (?, ?, ?) ON CONFLICT (email) DO NOTHING",
        (email, role, now),
    )
    return _select(db, "email = ?", email)[0]


def change(db: Database, id: int, **values: int | str | None) -> None:
    assignments = ", ".join(f"{name} = ?" for name in values)
    db.run(f"UPDATE members SET {assignments} WHERE id = ?", (*values.values(), id))


def count_rejected(db: Database, id: int, amount: int) -> None:
    db.run("UPDATE members SET rejected = rejected + ? WHERE id = ?", (amount, id))


def swap_derived_by(db: Database, id: int, before: str, after: str) -> bool:
    return (
        db.run("UPDATE members SET derived_by = ? WHERE id = ? AND derived_by = ?", (after, id, before)) == 1
    )


def outdated(db: Database) -> list[int]:
    """Those whose costs were not all worked out by the terms of the server that holds the lease."""
    sql = "SELECT members.id FROM members, lease WHERE derived_by <> stamp ORDER BY members.id"
    return [id for (id,) in db.rows(sql)]


def delete(db: Database, id: int) -> None:
    """The member and what is kept about them beside their sessions."""
    for table in ("tokens", "passes", "devices", "alerts", "refusals", "claims"):
        db.run(f"DELETE FROM {table} WHERE member = ?", (id,))
    db.run("DELETE FROM members WHERE id = ?", (id,))
