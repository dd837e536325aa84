"""The `transcripts` table: how far each file has been read, by a hash of its path."""

from collections.abc import Iterable
from typing import NamedTuple

from runglass.store.database import Database


class Bookmark(NamedTuple):
    path: int
    stamp: int
    position: int
    fingerprint: int
    bad_lines: int
    state: bytes


def stamps(db: Database) -> dict[int, int]:
    return dict(db.rows("SELECT path, stamp FROM transcripts"))


def bookmark(db: Database, path: int) -> Bookmark | None:
    rows = db.rows(f"SELECT {', '.join(Bookmark._fields)} FROM transcripts WHERE path = ?", (path,))
    return Bookmark(*rows[0]) if rows else None


def save(db: Database, bookmarks: Iterable[Bookmark]) -> None:
    db.run_many(
        "INSERT INTO transcripts VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (path) DO UPDATE SET "
        + ", ".join(f"{column} = excluded.{column}" for column in Bookmark._fields[1:]),
        bookmarks,
    )
