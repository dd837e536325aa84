"""A team's store, found by its URL: one connection for a command, a pool of them for a server."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.util import find_spec
from pathlib import Path
from queue import Empty, LifoQueue
from typing import Protocol

from runglass import limits
from runglass.errors import UserError
from runglass.store.database import Database
from runglass.store.sqlite import open_sqlite

_SQLITE = "sqlite:///"
_POSTGRES = ("postgresql://", "postgres://")


class Unavailable(UserError):
    """The database is down or busy. Asking again later may work."""


class Pool(Protocol):
    def connection(self) -> AbstractContextManager[Database]:
        """Lends a connection. Raises `Unavailable`, on entering or from within."""

    def close(self) -> None: ...


def sqlite_file(url: str) -> Path | None:
    return (
        Path(url.removeprefix(_SQLITE)).expanduser() if url.startswith(_SQLITE) and url != _SQLITE else None
    )


def connect(url: str) -> Database:
    """Opens the store and brings it up to date."""
    if file := sqlite_file(url):
        try:
            db = open_sqlite(file)
        except sqlite3.DatabaseError as error:
            raise Unavailable(
                f"The team's database, {file.name}, cannot be used: {error}. Check RUNGLASS_DATABASE_URL."
            ) from error
        # A member's machine sends nothing twice once it is acknowledged, so a power cut must not undo it.
        db.run("PRAGMA synchronous = FULL")
        db.run("PRAGMA fullfsync = ON")  # On macOS a plain fsync stops at the drive's cache.
        return db
    if not url.startswith(_POSTGRES):
        # The URL is not quoted: it may hold a password.
        raise UserError(
            "RUNGLASS_DATABASE_URL must look like sqlite:////var/lib/runglass/team.db"
            " or postgresql://user:password@host/database."
        )
    if not find_spec("psycopg"):
        raise UserError("PostgreSQL needs the `team` extra. Install runglass again as `.[team]`.")
    import psycopg

    from runglass.store.postgres import open_postgres

    try:
        return open_postgres(url)
    except psycopg.OperationalError as error:
        raise Unavailable(f"PostgreSQL cannot be reached: {str(error).splitlines()[0]}") from error
    except psycopg.Error as error:
        cause = error.diag.message_primary or "RUNGLASS_DATABASE_URL is not a valid connection URL"
        raise UserError(f"The database cannot be used: {cause}.") from error


def open_pool(url: str) -> Pool:
    connect(url).close()
    return _SQLitePool(url) if url.startswith(_SQLITE) else _PostgresPool(url)


class _SQLitePool:
    def __init__(self, url: str) -> None:
        self._url = url
        self._idle: LifoQueue[Database] = LifoQueue()

    @contextmanager
    def connection(self) -> Iterator[Database]:
        try:
            db = self._idle.get_nowait()
        except Empty:
            db = connect(self._url)
        try:
            yield db
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_ERROR:  # A fault in the SQL, not in the file.
                raise
            raise Unavailable("The database is busy or cannot be written.") from error
        finally:
            self._idle.put(db)

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()


class _PostgresPool:
    def __init__(self, url: str) -> None:
        from psycopg_pool import ConnectionPool

        from runglass.store import postgres

        self._pool = ConnectionPool(
            url,
            kwargs=postgres.CONNECT,
            configure=postgres.configure,
            check=ConnectionPool.check_connection,
            min_size=1,
            max_size=limits.DATABASE_CONNECTIONS,
            timeout=limits.DATABASE_WAIT_S,
            # Its back-off doubles without end; giving up early makes the next request try at once.
            reconnect_timeout=limits.DATABASE_WAIT_S,
            open=True,
        )

    @contextmanager
    def connection(self) -> Iterator[Database]:
        import psycopg

        from runglass.store.postgres import Postgres

        try:
            with self._pool.connection() as connection:
                yield Postgres(connection)
        except psycopg.errors.ProgramLimitExceeded:
            raise  # A value's fault, which waiting does not mend.
        except (psycopg.OperationalError, psycopg.errors.IdleInTransactionSessionTimeout) as error:
            raise Unavailable("The database cannot be reached.") from error

    def close(self) -> None:
        self._pool.close()
