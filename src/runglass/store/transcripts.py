"""The `transcripts` table: how far each file has been read, by a hash of its path."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from runglass import limits
from runglass.store.database import Database, marks

_AT_ONCE = 2000


class Bookmark(NamedTuple):
    path: int
    stamp: int
    position: int
    fingerprint: int
    bad_lines: int
    state: bytes


@contextmanager
def roomy(db: Database) -> Iterator[None]:
    """For a large import, whose writes land all over SQLite's indexes and would spill from its cache."""
    [(usual,)] = db.rows("PRAGMA cache_size")
    db.run(f"PRAGMA cache_size = -{limits.IMPORT_CACHE_BYTES >> 10}")
    db.run("PRAGMA temp_store = MEMORY")
    try:
        yield
    finally:
        db.run(f"PRAGMA cache_size = {usual}")
        db.run("PRAGMA shrink_memory")


def stamps(db: Database, paths: Sequence[int]) -> dict[int, int]:
    """Of at least these files."""
    if len(paths) > _AT_ONCE:
        return dict(db.rows("SELECT path, stamp FROM transcripts"))
    return dict(db.rows(f"SELECT path, stamp FROM transcripts WHERE path IN ({marks(paths)})", paths))


def bookmark(db: Database, path: int) -> Bookmark | None:
    rows = db.rows(f"SELECT {', '.join(Bookmark._fields)} FROM transcripts WHERE path = ?", (path,))
    return Bookmark(*rows[0]) if rows else None


def save(db: Database, bookmarks: Iterable[Bookmark]) -> None:
    db.run_many(
        "INSERT INTO transcripts VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (path) DO UPDATE SET "
        + ", ".join(f"{column} = excluded.{column}" for column in Bookmark._fields[1:]),
        bookmarks,
    )
