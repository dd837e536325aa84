"""Small named values, and the counts of what was dropped."""

from runglass.store.database import Database


def get(db: Database, name: str) -> str | None:
    rows = db.rows("SELECT value FROM settings WHERE name = ?", (name,))
    return str(rows[0][0]) if rows else None


def put(db: Database, name: str, value: str) -> None:
    db.run(
        "INSERT INTO settings VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
        (name, value),
    )


def delete(db: Database, name: str) -> None:
    db.run("DELETE FROM settings WHERE name = ?", (name,))


def count(db: Database, reason: str, amount: int = 1) -> None:
    db.run(
        "INSERT INTO counters VALUES (?, ?)"
        " ON CONFLICT (name) DO UPDATE SET value = counters.value + excluded.value",
        (reason, amount),
    )


def counts(db: Database) -> dict[str, int]:
    return dict(db.rows("SELECT name, value FROM counters WHERE value > 0 ORDER BY name"))
