"""The store in one SQLite file."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from runglass import limits
from runglass.store.database import LOCAL, Row
from runglass.store.schema import migrate


class SQLite:
    """One thread uses a connection at a time."""

    def __init__(self, path: Path, read_only: bool = False) -> None:
        self.path = path
        self.dialect = {
            "serial": "INTEGER PRIMARY KEY AUTOINCREMENT",
            "blob": "BLOB",
            "clustered": "WITHOUT ROWID",
        }
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            # SQLite gives its write-ahead log the mode of the file.
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        self.connection = sqlite3.connect(
            f"{path.absolute().as_uri()}?mode=ro" if read_only else path,
            timeout=limits.STORE_BUSY_S,
            isolation_level=None,
            check_same_thread=False,
            uri=read_only,
        )

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        return self.connection.execute(sql, parameters).fetchall()

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> int:
        return self.connection.execute(sql, parameters).rowcount

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> int:
        return self.connection.executemany(sql, rows).rowcount

    @contextmanager
    def transaction(self, member: int = LOCAL) -> Iterator[None]:
        if self.connection.in_transaction:
            yield
            return
        # A transaction that starts by reading and then writes fails at once if another wrote meanwhile.
        self.run("BEGIN IMMEDIATE")
        with self.connection:
            yield

    def data_version(self) -> int:
        """Changes when another connection has written."""
        return int(self.rows("PRAGMA data_version")[0][0])

    def close(self) -> None:
        self.connection.close()


def _has_tables(db: SQLite) -> bool:
    return db.rows("SELECT 1 FROM sqlite_master WHERE name = 'migrations'") != []


def _create(db: SQLite) -> None:
    """A store that replaces a lost one refuses what that one did."""
    from runglass.store.refusals import load_beside

    with db.transaction():
        if not _has_tables(db):
            migrate(db, False)
            load_beside(db, db.path)


def open_sqlite(path: Path) -> SQLite:
    db = SQLite(path)
    try:
        if _has_tables(db):
            migrate(db, True)
        else:
            _create(db)
        db.rows("PRAGMA journal_mode = WAL")
        db.run("PRAGMA synchronous = NORMAL")
        db.rows("PRAGMA secure_delete = ON")  # What is forgotten must not linger in free pages.
    except BaseException:
        db.close()
        raise
    return db
