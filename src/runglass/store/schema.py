"""Brings a store up to date. `migrations/` is append-only: a released file is never edited."""

import os

from runglass.errors import UserError
from runglass.store.database import Database

_FOLDER = os.path.join(os.path.dirname(__file__), "migrations")


def migrate(db: Database, exists: bool) -> None:
    """`exists` says whether the `migrations` table does: an up-to-date store is only read."""
    if exists and not missing(db):
        return
    with db.transaction():
        db.run("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")
        for name in missing(db):
            with open(os.path.join(_FOLDER, name), encoding="utf-8") as file:
                script = "".join(line.partition("--")[0].rstrip() + "\n" for line in file)
            for statement in filter(str.strip, script.format_map(db.dialect).split(";")):
                db.run(statement)
            db.run("INSERT INTO migrations VALUES (?)", (name,))


def missing(db: Database) -> list[str]:
    known = {name for name in os.listdir(_FOLDER) if name.endswith(".sql")}
    applied = {name for (name,) in db.rows("SELECT name FROM migrations")}
    if applied - known:
        raise UserError("The store was written by a newer runglass, and is left untouched. Upgrade runglass.")
    return sorted(known - applied)
