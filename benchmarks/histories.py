"""The stores that commands and pages are timed on: a small one, a heavy user's year, and ten times that.

They are made up (see `heavy.py`): 20,000 requests in a month, and 2 million in a year, each with as many tool
calls. One session has a hundredth of them. For the tenfold store, the year's derived rows are copied nine
times under other projects, so that the rollups grow tenfold too. The copies have no facts.

The full sizes need 10 GB of disk. They are kept between runs in the folder `$BENCHMARK_STORES`, if it is set.
"""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import heavy
from harness import scratch_home

from runglass.home import Home
from runglass.store.rollups import FILES, RUNS, SPEND, TOOLS, WAITS
from runglass.store.sqlite import open_sqlite

KEPT = "BENCHMARK_STORES"


class History(NamedTuple):
    requests: int
    days: int
    smaller: str  # What the one before it is to this one.
    copied: bool = False

    @property
    def title(self) -> str:
        return f"{self.requests:,} requests"

    @property
    def long_session(self) -> int:
        return self.requests // (1000 if self.copied else 100)


def homes(quick: bool) -> Iterator[tuple[History, Home]]:
    """Each store in turn, smallest first, in a scratch home that the caller may change."""
    year = 20_000 if quick else 2_000_000
    sizes = (
        History(year // 100, 30, "empty store"),
        History(year, 365, "a hundredth"),
        History(year * 10, 365, "a tenth", copied=True),
    )
    with tempfile.TemporaryDirectory(prefix="runglass-stores-") as temporary:
        folder = Path(os.environ.get(KEPT, temporary))
        for history in sizes:
            store, draft = folder / f"{history.requests}.db", folder / "draft.db"
            if not store.exists():
                draft.unlink(missing_ok=True)
                if history.copied:
                    _multiply(shutil.copy(folder / f"{year}.db", draft))
                else:
                    _fill(draft, history)
                draft.rename(store)
            with scratch_home() as home:
                shutil.copy(store, home.store)
                os.sync()
                print(f"\n{history.title}")
                yield history, home


def _fill(store: Path, history: History) -> None:
    with closing(open_sqlite(store)) as db:
        heavy.fill(db, history.requests, days=history.days, long_session=history.long_session)
        heavy.mark_derived(db)


def _multiply(store: Path) -> None:
    with closing(sqlite3.connect(store, isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -400000")
        [(step,)] = db.execute("SELECT MAX(id) FROM sessions")
        moved = {
            "session": f"session + copy * {step}",
            "session_id": "copy || session_id",
            "project": "project || '-' || copy",
        }
        details = (SPEND, RUNS, TOOLS, FILES, WAITS)
        rollups = [f"{table.name}_rollup" for table in details if table.keys]
        copies = " UNION ALL ".join(f"SELECT {n} AS copy" for n in range(1, 10))
        for table in ("sessions", "summaries", *(table.name for table in details), *rollups):
            changed = moved | ({"id": f"id + copy * {step}"} if table == "sessions" else {})
            columns = [changed.get(row[1], row[1]) for row in db.execute(f"PRAGMA table_info({table})")]
            db.execute(f"INSERT INTO {table} SELECT {', '.join(columns)} FROM {table} CROSS JOIN ({copies})")
