"""Which facts a report is about, as an SQL condition."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from runglass import limits
from runglass.store.database import marks

Names = str | tuple[str, ...] | None
NAMED = ("project", "branch", "agent", "model")
# Later than any fact, and the end of a span at every level of every rollup.
END_OF_TIME = 86_400_000 << 20


class Selection(Struct, frozen=True, kw_only=True):
    """None selects all. A name is exact, a tuple is any of its names, and "" is the unknown name.

    A quarter of an hour is in the period if it starts at or after `since` and before `until`.
    """

    since: int | None = None
    until: int | None = None
    project: Names = None
    branch: Names = None
    agent: Names = None
    model: Names = None
    session: int | tuple[int, ...] | None = None  # Its `sessions.id`.
    run: Names = None  # Only the table `spend` has it.
    members: tuple[int, ...] | None = None

    @property
    def period(self) -> tuple[int, int]:
        """From and before, each on a quarter of an hour."""
        return on_slot(self.since or 0), on_slot(END_OF_TIME if self.until is None else self.until)

    def chosen(self) -> Iterator[tuple[str, tuple[Any, ...]]]:
        """Each column that is narrowed, with the values that it may have."""
        for column, value in (
            *((column, getattr(self, column)) for column in NAMED),
            ("session", self.session),
            ("run", self.run),
            ("member", self.members),
        ):
            if value is not None:
                yield column, value if isinstance(value, tuple) else (value,)

    def where(self, table: str, *, without: tuple[str, ...] = ()) -> tuple[str, list[Any]]:
        """The condition on everything but time, and its parameters."""
        conditions, parameters = ["1 = 1"], []
        for column, values in self.chosen():
            if column not in without:
                possible = [value for value in values if storable(value)]
                conditions.append(f"{table}.{column} IN ({marks(possible)})" if possible else "1 = 0")
                parameters += possible
        return " AND ".join(conditions), parameters


def on_slot(at: int) -> int:
    return -(-min(max(at, 0), END_OF_TIME) // limits.SLOT_MS) * limits.SLOT_MS


def storable(value: str | int) -> bool:
    """Whether a value from an address or a command line can be in the store. Drivers refuse the others."""
    if isinstance(value, int):
        return abs(value) < 1 << 63
    return "\0" not in value and value.encode(errors="ignore").decode() == value
