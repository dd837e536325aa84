"""The `claims` table: which session holds a fact that several transcripts may show."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from runglass.store.database import Database, marks

FORGOTTEN = 0
_AT_ONCE = 500


class Claim(NamedTuple):
    session: int
    at: int
    horizon: int


def find(db: Database, member: int, keys: Iterable[int]) -> dict[int, Claim]:
    wanted, found = list(keys), {}
    for start in range(0, len(wanted), _AT_ONCE):
        some = wanted[start : start + _AT_ONCE]
        sql = f"SELECT key, session, at, horizon FROM claims WHERE member = ? AND key IN ({marks(some)})"
        for key, session, at, horizon in db.rows(sql, (member, *some)):
            found[key] = Claim(session, at, horizon)
    return found


def add(db: Database, member: int, session: int, times: Mapping[int, int], horizon: int) -> bool:
    """Claims those keys that nobody holds. Returns whether that was all of them."""
    rows = [(member, key, session, at, horizon) for key, at in times.items()]
    sql = "INSERT INTO claims VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
    return not rows or db.run_many(sql, rows) == len(rows)


def put(db: Database, member: int, claims: Mapping[int, Claim]) -> None:
    if claims:
        db.run_many(
            "INSERT INTO claims VALUES (?, ?, ?, ?, ?) ON CONFLICT (member, key) DO UPDATE SET"
            " session = excluded.session, at = excluded.at, horizon = excluded.horizon",
            [(member, key, *claim) for key, claim in claims.items()],
        )


def delete(db: Database, member: int, keys: Iterable[int]) -> None:
    db.run_many("DELETE FROM claims WHERE member = ? AND key = ?", [(member, key) for key in keys])
