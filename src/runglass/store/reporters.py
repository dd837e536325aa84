"""The `reporters` table: the config's entries as they were last seen."""

from typing import NamedTuple

from runglass.store.database import Database


class Known(NamedTuple):
    id: int
    mark: str
    position: int
    since: int
    absent_at: int = 0
    removed_at: int | None = None

    @property
    def destination(self) -> str:
        """Its name in the outbox."""
        return f"reporter:{self.id}"


def known(db: Database) -> list[Known]:
    return [Known(*row) for row in db.rows(f"SELECT {', '.join(Known._fields)} FROM reporters ORDER BY id")]


def add(db: Database, mark: str, position: int, since: int) -> Known:
    [(id,)] = db.rows(
        "INSERT INTO reporters (mark, position, since, absent_at) VALUES (?, ?, ?, 0) RETURNING id",
        (mark, position, since),
    )
    return Known(id, mark, position, since)


def save(db: Database, row: Known) -> Known:
    db.run(
        "UPDATE reporters SET mark = ?, position = ?, since = ?, absent_at = ?, removed_at = ? WHERE id = ?",
        (*row[1:], row.id),
    )
    return row


def delete(db: Database, row: Known) -> None:
    db.run("DELETE FROM reporters WHERE id = ?", (row.id,))
