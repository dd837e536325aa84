"""Times every report command on a small history, on a heavy user's year, and on ten times that.

The histories are made up (see `heavy.py`): 20,000 requests in a month, and 2 million in a year, each with as
many tool calls. For the tenfold one, the year's derived rows are copied nine times under other projects, so
that the rollups grow tenfold too. The copies have no facts, which only timelines and `export` read.

A figure is the wall time of the whole command, from the start of Python: the least of three runs after one
that is not counted, or of one if that took over a second. No collector runs and no transcript is new.
Beside it stands the same command on a tenth of the data, or on an empty store. A ratio above 0.1 means that
the time grows more slowly than the data.

The full run needs 4 GB of disk.
"""

import sqlite3
from contextlib import closing

import heavy
from harness import RUNGLASS, figure, parser, scratch_home, timed

from runglass.cli.usage import KEYS
from runglass.home import Home
from runglass.store.rollups import FILES, RUNS, SPEND, TOOLS, WAITS
from runglass.store.sqlite import open_sqlite

TIMES = 10
COMMANDS = [
    "usage --json",
    "usage --timezone Asia/Kolkata",
    "usage --why",
    "usage --since 7d --project service-1",
    *(f"usage --by {key}" for key in KEYS if key != "day"),
    "runs",
    "runs --since 7d --json",
    "sessions",
    "sessions --sort cost --model opus",
    "sessions --search flaky",
    "tools",
    "tools --classes --since 30d",
    "files",
    "files --since 30d --branch main",
    "status",
    "prices",
    "eval",
]
QUICK = ["usage --json", "usage --by run", "sessions"]
# These read or write every fact, so they are timed once and not on the copies.
WHOLE = [
    f"sessions {heavy.LONG_SESSION_ID}",
    "export --csv --since 7d",
    "backup {folder}",
    "forget --since 7d --yes",
]


def seconds(command: str) -> float:
    line = [RUNGLASS, *command.split()]
    return min(timed(line) for _ in range(1 if timed(line) > 1 else 3))


def fill(home: Home, requests: int, days: int) -> None:
    with closing(open_sqlite(home.store)) as db:
        heavy.fill(db, requests, days=days, long_session=requests // 100)
        heavy.mark_derived(db)


def multiply(home: Home) -> None:
    with closing(sqlite3.connect(home.store, isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -400000")
        [(step,)] = db.execute("SELECT MAX(id) FROM sessions")
        moved = {
            "session": f"session + copy * {step}",
            "session_id": "copy || session_id",
            "project": "project || '-' || copy",
        }
        details = (SPEND, RUNS, TOOLS, FILES, WAITS)
        rollups = [f"{table.name}_rollup" for table in details if table.keys]
        copies = " UNION ALL ".join(f"SELECT {n} AS copy" for n in range(1, TIMES))
        for table in ("sessions", "summaries", *(table.name for table in details), *rollups):
            changed = moved | ({"id": f"id + copy * {step}"} if table == "sessions" else {})
            columns = [changed.get(row[1], row[1]) for row in db.execute(f"PRAGMA table_info({table})")]
            db.execute(f"INSERT INTO {table} SELECT {', '.join(columns)} FROM {table} CROSS JOIN ({copies})")


def measure(size: str, commands: list[str], beside: str, before: dict[str, float]) -> dict[str, float]:
    print(f"\n{size}")
    found = {}
    for command in commands:
        found[command] = seconds(command) * 1000
        figure(command, found[command], "ms", beside, before.get(command))
    return found


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    commands, year = (QUICK, 10_000) if quick else (COMMANDS, 2_000_000)
    with scratch_home() as home:
        empty = dict.fromkeys(commands, seconds("usage") * 1000)
        fill(home, year // 100, 30)
        measure(f"{year // 100:,} requests", commands, "empty store", empty)
    with scratch_home() as home:
        fill(home, year, 365)
        once = measure(f"{year:,} requests", commands, "empty store", empty)
        for command in WHOLE:
            line = [RUNGLASS, *(word.format(folder=home.data) for word in command.split())]
            if "forget" in command:  # On a copy, so that the year stays whole.
                with scratch_home() as other:
                    next(home.data.glob("runglass-*.db")).rename(other.store)
                    figure(command, timed(line) * 1000, "ms")
            else:
                figure(command.format(folder="FOLDER"), timed(line) * 1000, "ms")
        multiply(home)
        measure(f"{year * TIMES:,} requests", commands, "a tenth", once)


if __name__ == "__main__":
    main()
