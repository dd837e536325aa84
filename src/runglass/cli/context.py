"""What every command starts with: the home, its config, and a store that is up to date."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from runglass import clock, limits
from runglass.collector import catch_up as catching_up
from runglass.collector.search import usual_folders
from runglass.config import Config, load_config
from runglass.home import Home
from runglass.launch import collector_runs
from runglass.live import snapshot
from runglass.pricing.table import Prices, load_prices
from runglass.store.database import LOCAL
from runglass.store.runs import open_runs
from runglass.store.sqlite import SQLite, open_sqlite


class Opened(NamedTuple):
    home: Home
    config: Config
    db: SQLite
    prices: Prices


@contextmanager
def opened(catch_up: bool = True) -> Iterator[Opened]:
    home = Home.find()
    config = load_config(home)
    home.create()
    with closing(open_sqlite(home.store)) as db:
        store = Opened(home, config, db, load_prices(home, config))
        if catch_up:
            take_in(store, usual_folders(config))
        yield store


def take_in(store: Opened, folders: Iterable[tuple[str, str]]) -> set[int]:
    """Returns the sessions that changed."""
    home, config, db, prices = store
    intake = catching_up.catch_up(home, config, db, prices, folders, progress=_progress)
    changed = intake.changed if intake else set()
    if not collector_runs(home.data) and (intake or _needs_watching(store)):
        from runglass.ledger.record import record
        from runglass.live.watcher import Watcher

        Watcher(home, db, lambda facts: record(db, LOCAL, facts, prices)).tick(config, clock.now(), changed)
    return changed


def _needs_watching(store: Opened) -> bool:
    """Whether anything can have changed without a new fact."""
    now = clock.now()
    return bool(
        store.config.reporters
        or snapshot.load(store.home.data, snapshot.SNAPSHOT).get("until", 0) <= now
        or open_runs(store.db, LOCAL, now - limits.WATCHED_MS)
    )


def _progress(done: int, total: int) -> None:
    if total >= limits.PARALLEL_IMPORT_BYTES and sys.stderr.isatty():
        bar = "#" * (30 * done // total)
        line = f"Reading history [{bar:-<30}] {done >> 20:,} of {total >> 20:,} MB"
        print(f"\r{line}" if done < total else f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
