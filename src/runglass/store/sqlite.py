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

    def __init__(self, path: Path) -> None:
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
            path, timeout=limits.STORE_BUSY_S, isolation_level=None, check_same_thread=False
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


def open_sqlite(path: Path) -> SQLite:
    db = SQLite(path)
    try:
        migrate(db, db.rows("SELECT 1 FROM sqlite_master WHERE name = 'migrations'") != [])
        db.rows("PRAGMA journal_mode = WAL")
        db.run("PRAGMA synchronous = NORMAL")
        db.rows("PRAGMA secure_delete = ON")  # What is forgotten must not linger in free pages.
    except BaseException:
        db.close()
        raise
    return db
