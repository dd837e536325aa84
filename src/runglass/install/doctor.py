"""Checks everything on this machine, for `doctor` and the Health page."""

import shlex
import shutil
import time
from collections.abc import Iterator

from runglass import limits
from runglass.capture import spool
from runglass.collector.control import PORT, running
from runglass.config import Config
from runglass.home import Home
from runglass.install import launcher
from runglass.install.check import Check as Check
from runglass.install.hook_checks import hook_checks
from runglass.launch import ATTEMPT
from runglass.pricing.table import load_prices
from runglass.reporters.status import statuses
from runglass.store import settings
from runglass.store.database import Database


def checks(home: Home, config: Config, db: Database, load_reporters: bool = False) -> list[Check]:
    """With `load_reporters`, each reporter is also started on trial, which takes a moment."""
    return [
        config_check(home, config),
        *hook_checks(home, config),
        _collector(home, config),
        *_data(home),
        *_dropped(home, db),
        *_prices(home, config),
        *_reporters(db, config, home if load_reporters else None),
    ]


def config_check(home: Home, config: Config) -> Check:
    prompts = "kept, with secrets masked" if config.prompts and config.privacy != "minimal" else "not kept"
    return Check(
        "Config", True, f"Privacy is {config.privacy}; prompt text is {prompts}. ({home.config_file})"
    )


def _collector(home: Home, config: Config) -> Check:
    if home.paused.exists():
        return Check("Collector", False, "Paused: nothing is kept or sent.", "Run `runglass resume`.")
    if collector := running(home):
        return Check("Collector", True, f"Runs as process {collector.pid}, on port {collector.port}.")
    if not config.collector.autostart:
        return Check(
            "Collector", True, "Does not run, and autostart is off. Events wait for the next command."
        )
    if not launcher.collector_python():
        return Check("Collector", True, "Does not run. " + launcher.TEMPORARY)
    if _failed_to_start(home):
        cure = "Run `runglass collector start` to see why. Events wait meanwhile."
        return Check("Collector", False, "A hook tried to start it, and it did not come up.", cure)
    return Check("Collector", True, "Does not run. The next hook starts it.")


def _failed_to_start(home: Home) -> bool:
    """A hook notes each attempt, and a collector notes its port each time that it comes up."""
    tried, came_up = (
        file.stat().st_mtime if file.exists() else 0 for file in (home.data / ATTEMPT, home.data / PORT)
    )
    return came_up < tried < time.time() - limits.COLLECTOR_WAIT_S


def _data(home: Home) -> Iterator[Check]:
    free = shutil.disk_usage(home.data).free
    size = sum(file.stat().st_size for file in home.data.glob(f"{home.store.name}*"))
    yield Check("Store", True, f"{size / 1e6:,.1f} MB in {home.store}")
    if free < limits.LOW_DISK_BYTES:
        yield Check(
            "Disk", False, f"Only {free / 1e6:,.0f} MB are free.", "Make room: a full disk loses events."
        )
    # SQLite and the hooks make their files private, so an open folder shows names and sizes only.
    exposed = [f for f in (home.store, *home.data.glob("*.key")) if f.exists() and f.stat().st_mode & 0o077]
    if exposed and home.data.stat().st_mode & 0o077:
        cure = f"Run `chmod -R go= {shlex.quote(str(home.data))}`."
        yield Check("Privacy", False, f"Other users can read {exposed[0]}.", cure)


def _listed(counts: dict[str, int]) -> str:
    return "; ".join(f"{reason}: {count:,}" for reason, count in counts.items())


def _dropped(home: Home, db: Database) -> Iterator[Check]:
    """Input that was no event is only counted. An event that was lost is a problem."""
    by_hooks = spool.dropped(home.spool)
    if lost := {reason: count for reason, count in by_hooks.items() if reason.startswith("events")}:
        counters = home.data / spool.DROPPED
        cure = f"Keep a collector running and the disk free. To reset the count, delete {counters}."
        yield Check("Spool", False, _listed(lost), cure)
    skipped = {
        reason: count for reason, count in (by_hooks | settings.counts(db)).items() if reason not in lost
    }
    yield Check("Skipped", True, _listed(skipped) or "Nothing.")


def _prices(home: Home, config: Config) -> Iterator[Check]:
    problems = load_prices(home, config).problems
    yield from (Check("Prices", False, problem) for problem in problems)
    if not problems:
        yield Check("Prices", True, "The table and your own entries are sound.")


def _reporters(db: Database, config: Config, home: Home | None) -> Iterator[Check]:
    for status in statuses(db, config, home):
        counts = {"delivered": status.delivered, "waiting": status.waiting}
        counts |= {
            k: n
            for k, n in {"refused": status.refused, "raw payloads dropped": status.raw_dropped}.items()
            if n
        }
        name = f"Reporter {status.name}"
        if status.ok:
            yield Check(name, True, "Disabled." if status.state == "disabled" else _listed(counts))
        else:
            cure = "Mend it, then try `runglass reporters test`." if status.use is not None else None
            yield Check(name, False, f"{status.error} ({_listed(counts)})", cure)
