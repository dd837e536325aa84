"""A reporter that keeps a timesheet of the agent's runs in a SQLite file of your own.

[[reporters]]
use = "/path/to/timesheet.py"
events = ["run.finished", "run.failed", "run.cancelled"]
database = "~/timesheet.db"
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from runglass import Refused

COLUMNS = ("run_id", "project", "state", "started_at", "active_s", "cost_usd")


def check(options: dict[str, Any]) -> None:
    """Optional. What it raises shows in `runglass reporters list`, before any event comes."""
    if "database" not in options:
        raise ValueError("`database` must name the timesheet's file")


def report(event: dict[str, Any], options: dict[str, Any]) -> None:
    if "run_id" not in event:
        # Any other error brings the same event again later. This one sets it aside.
        raise Refused("only runs belong in a timesheet")
    with closing(sqlite3.connect(Path(options["database"]).expanduser())) as db, db:
        db.execute(f"CREATE TABLE IF NOT EXISTS runs ({', '.join(COLUMNS)}, PRIMARY KEY (run_id))")
        # An event can come twice, and then takes its own place.
        db.execute("REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?)", [event.get(key) for key in COLUMNS])
