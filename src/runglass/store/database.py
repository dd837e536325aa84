"""One connection to the store, on SQLite or PostgreSQL.

SQL is written once, with `?` for parameters. Booleans are stored as 0 and 1. PostgreSQL sums integers
to `Decimal`, so callers take `int()` of a sum.
"""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

Row = tuple[Any, ...]

# The member that all facts belong to on a person's own machine.
LOCAL = 0


class Database(Protocol):
    # What stands for `{serial}`, `{blob}` and `{clustered}` in a migration.
    dialect: dict[str, str]

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]: ...

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> int:
        """Returns how many rows changed."""

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> int:
        """Returns how many rows changed."""

    def transaction(self, member: int = LOCAL) -> AbstractContextManager[None]:
        """Writes as that member's only writer. Inside another transaction it joins that one."""

    def close(self) -> None: ...


def marks(values: Sequence[object]) -> str:
    """`?, ?, ?` for `IN (…)`."""
    return ", ".join("?" * len(values))
