"""Tools, files, outcomes and waits, over many sessions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import itemgetter
from typing import Literal

from msgspec import Struct

from runglass.pricing.money import dollars
from runglass.reports.filters import Filter
from runglass.reports.runs import presented
from runglass.reports.series import every_step
from runglass.reports.steps import Step, Unit, clipped
from runglass.runs.model import OPEN
from runglass.store.database import Database
from runglass.store.rollups import FILES, RUNS, TOOLS, WAITS, sums
from runglass.store.runs import chosen_open_runs


class ToolRow(Struct):
    name: str
    command_class: str | None  # Only with `by_class`, and only for a shell.
    calls: int
    failures: int
    failure_rate: float
    mean_s: float | None  # Over the calls whose duration is known.
    total_s: float | None


def tools(db: Database, chosen: Filter, by_class: bool = False, limit: int | None = None) -> list[ToolRow]:
    """Most called first. `by_class` splits a shell's calls into test, build, install, git and other."""
    keys = ["name", "command_class"] if by_class else ["name"]
    found = sums(db, TOOLS, chosen, keys, TOOLS.measures[1:], best=["calls"], limit=limit)
    found.sort(key=lambda row: (-row[-4], row))
    return [
        ToolRow(
            *(name, kind[0] or None if kind else None, calls, failures, failures / calls),
            *((duration / timed / 1000, duration / 1000) if timed else (None, None)),
        )
        for _, name, *kind, calls, failures, timed, duration in found
    ]


class FileRow(Struct):
    path: str
    project: str | None
    reads: int
    edits: int
    added: int
    removed: int


FileSort = Literal["uses", "reads", "edits"]


_FILE_MEASURES = {"uses": "uses", "reads": "uses - edits", "edits": "edits"}


def files(db: Database, chosen: Filter, sort: FileSort = "uses", limit: int | None = None) -> list[FileRow]:
    """Calls that failed or were interrupted do not count."""
    return files_by(db, chosen, [sort], limit)[0]


def files_by(
    db: Database, chosen: Filter, sorts: Sequence[FileSort], limit: int | None
) -> list[list[FileRow]]:
    """One list for each order, in one pass."""
    measures = ["uses - edits", "edits", "added", "removed"]
    best = [_FILE_MEASURES[sort] for sort in sorts]
    found = sorted(sums(db, FILES, chosen, ["path", "project"], measures, best=best, limit=limit))
    places = [3 + ["uses", *measures].index(measure) for measure in best]
    return [
        [
            FileRow(row[1], row[2] or None, *row[4:])
            for row in sorted(found, key=itemgetter(n), reverse=True)[:limit]
        ]
        for n in places
    ]


class Outcome(Struct):
    category: str
    runs: int
    finished: int
    failed: int
    cancelled: int
    unknown: int
    open: int
    active_s: float
    waiting_s: float
    cost_usd: float | None
    lower_bound: bool


def outcomes(db: Database, chosen: Filter, now: int) -> list[Outcome]:
    """How the runs that started in the period ended, by kind of task, commonest first."""
    states: dict[str, Counter[str]] = defaultdict(Counter)
    summed: dict[str, Counter[str]] = defaultdict(Counter)
    for _, category, state, *values in sums(db, RUNS, chosen, ["category", "state"], RUNS.measures[1:]):
        states[category][state] += values[0]
        summed[category].update(dict(zip(RUNS.measures, values, strict=True)))
    stored = chosen_open_runs(db, chosen)
    for before, shown in zip(stored, presented(db, stored, now), strict=True):
        states[before.run.category][before.run.state] -= 1
        states[before.run.category][shown.run.state] += 1
        summed[before.run.category].update(
            active_ms=shown.run.active_ms - before.run.active_ms,
            waiting_ms=shown.run.waiting_ms - before.run.waiting_ms,
        )
    rows = [
        Outcome(
            category=category,
            runs=total["runs"],
            finished=states[category]["finished"],
            failed=states[category]["failed"],
            cancelled=states[category]["cancelled"],
            unknown=states[category]["unknown"],
            open=sum(states[category][state] for state in OPEN),
            active_s=total["active_ms"] / 1000,
            waiting_s=total["waiting_ms"] / 1000,
            cost_usd=dollars(total["cost"]) if total["requests"] > total["unpriced"] else None,
            lower_bound=total["unpriced"] + total["partial"] + total["uncounted"] > 0,
        )
        for category, total in summed.items()
    ]
    return sorted(rows, key=lambda row: (-row.runs, row.category))


class WaitRow(Struct):
    reason: str
    waits: int
    waiting_s: float


class Waiting(Struct):
    waits: int
    waiting_s: float
    reasons: list[WaitRow]  # Longest first.
    steps: list[Step]
    waiting_s_by_step: list[float]


def waiting(db: Database, chosen: Filter, unit: Unit = "day") -> Waiting:
    """The time that agents stood waiting for their user, in waits that have ended."""
    listed = every_step(db, chosen, unit)
    by_step = [0] * len(listed)
    counts: Counter[str] = Counter()
    lengths: Counter[str] = Counter()
    found = sums(db, WAITS, chosen, ["reason"], ["waiting_ms"], clipped(listed, chosen.period))
    for n, reason, waits, length in sorted(found):
        by_step[n] += length
        counts[reason] += waits
        lengths[reason] += length
    reasons = [WaitRow(reason, counts[reason], length / 1000) for reason, length in lengths.most_common()]
    return Waiting(counts.total(), lengths.total() / 1000, reasons, listed, [ms / 1000 for ms in by_step])
