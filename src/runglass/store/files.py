"""The store as a file: copying it, checking it, and leaving nothing deleted in it. For SQLite only."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from runglass.store import settings
from runglass.store.database import Database
from runglass.store.sqlite import SQLite

_COPIES = "copies"


def is_damage(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_damaged(path: Path) -> bool:
    """Reads the whole file, and writes nothing."""
    try:
        with closing(SQLite(path, read_only=True)) as db:
            return db.rows("PRAGMA integrity_check(1)") != [("ok",)]
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            return True
        raise


def copy_to(db: SQLite, path: Path) -> None:
    """One consistent state, while others go on writing. The copy gets its name only when it is whole."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    file = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        db.run("VACUUM INTO CAST(? AS TEXT)", (os.fsencode(draft.absolute()),))
        os.fsync(file)
        draft.replace(path)
    finally:
        os.close(file)
        draft.unlink(missing_ok=True)


def scrub(db: SQLite) -> bool:
    """False if a reader kept the write-ahead log from being emptied.

    `secure_delete` can miss what moving rows between pages left behind, so the file is written anew.
    """
    db.run("VACUUM")
    return not db.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]


def copies(db: Database) -> list[Path]:
    """The backups and exports that are still where they were written."""
    return [Path(path) for path in json.loads(settings.get(db, _COPIES) or "[]") if os.path.exists(path)]


def note_copy(db: Database, path: Path) -> None:
    with db.transaction():
        settings.put(db, _COPIES, json.dumps(sorted(map(str, {*copies(db), path.absolute()}))))
