"""Sums over any period, in any time zone, without reading all of the period's rows.

A rollup sums a detail table over whole spans of UTC. A period is the spans nearest to it, plus or minus
the finer rows at its two edges. For a local day those are the hours between two midnights, when little
happens. Every measure is therefore a sum or a count, never a flag or a maximum.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from runglass.store.database import Database, Row
from runglass.store.selection import Selection

DAY_MS = 86_400_000
Period = tuple[int, int]


class Table(NamedTuple):
    name: str
    own: tuple[str, ...]  # Its columns between `model` and the measures.
    measures: tuple[str, ...]  # The first is a count that no row has at 0.
    keys: tuple[str, ...] = ()  # The columns that the rollup keeps.
    spans: tuple[int, ...] = ()  # In days, longest first. Each is a multiple of the next.


_WHOSE = ("member", "project", "agent")
SPEND = Table(
    "spend",
    ("subagent", "run", "last_at"),
    (
        *("requests", "input", "output", "cache_read", "cache_write_5m", "cache_write_1h", "cost"),
        *("unpriced", "partial", "side_tokens", "side_cost", "subagent_cost", "compaction_cost"),
        *("misses", "miss_cost", "growth_cost"),
    ),
    (*_WHOSE, "branch", "model"),
    (32, 1),
)
RUNS = Table(
    "runs",
    ("category", "state", "id", "ended_at", "last_at", "tokens", "restart", "body", "prompt"),
    ("runs", "active_ms", "waiting_ms", "requests", "cost", "unpriced", "partial", "uncounted"),
    (*_WHOSE, "model", "category", "state"),
    (16,),
)
TOOLS = Table(
    "tools",
    ("name", "command_class"),
    ("calls", "failures", "timed", "duration_ms"),
    (*_WHOSE, "model", "name", "command_class"),
    (16,),
)
FILES = Table("files", ("path",), ("uses", "edits", "added", "removed"), (*_WHOSE, "path"), (32,))
WAITS = Table("waits", ("reason",), ("waits", "waiting_ms"))


def roll(db: Database, table: Table, sign: int, where: str, parameters: Sequence[Any]) -> int:
    """Adds the detail rows that match to the rollup, or with a negative sign takes them out of it."""
    keys, start = ", ".join(table.keys), f"at - at % (span * CAST({DAY_MS} AS BIGINT))"
    return db.run(
        f"WITH spans (span) AS (VALUES {', '.join(f'({span})' for span in table.spans)})"
        f" INSERT INTO {table.name}_rollup (span, at, {keys}, {', '.join(table.measures)})"
        f" SELECT span, {start}, {keys}, {', '.join(f'{sign} * SUM({m})' for m in table.measures)}"
        f" FROM {table.name} CROSS JOIN spans WHERE {where} GROUP BY span, {start}, {keys}"
        f" ON CONFLICT (span, at, {keys}) DO UPDATE SET "
        + ", ".join(f"{m} = {table.name}_rollup.{m} + excluded.{m}" for m in table.measures),
        parameters,
    )


def sweep(db: Database, table: Table, member: int) -> None:
    """Deletes the rollup's rows that count nothing any more, and with them their names."""
    db.run(f"DELETE FROM {table.name}_rollup WHERE {table.measures[0]} = 0 AND member = ?", (member,))


def cover(since: int, until: int, spans: Sequence[int], sign: int = 1) -> Iterator[tuple[int, int, int, int]]:
    """Pieces (sign, span, from, before) that add up to the period. The span 0 is the detail table."""
    if since > until:
        since, until, sign = until, since, -sign
    if since == until:
        return
    if not spans:
        yield sign, 0, since, until
        return
    length = spans[0] * DAY_MS
    first, last = ((at + length // 2) // length * length for at in (since, until))
    if first == last or until - since <= length // 2:
        yield from cover(since, until, spans[1:], sign)
        return
    yield sign, spans[0], first, last
    yield from cover(since, first, spans[1:], sign)
    yield from cover(last, until, spans[1:], sign)


class Key(NamedTuple):
    """What rows are grouped by: an expression over one column and the measures."""

    column: str
    sql: str
    parameters: Sequence[Any] = ()


def sums(
    db: Database,
    table: Table,
    selection: Selection,
    keys: Sequence[str | Key],
    measures: Sequence[str],
    periods: Sequence[Period] | None = None,
    order: Sequence[str] = (),
    limit: int | None = None,
    netted: bool = True,
) -> list[Row]:
    """Rows of the period's index, the keys, the table's count and the measures.

    `order` names sums of columns to sort by, greatest first. It is one statement, so that the pieces are
    all read at one moment. A key that depends on a measure can put an edge in another group than the span
    that it is taken from: then `netted` is off, and the caller joins those groups and drops the empty.
    """
    grouped = [Key(key, f"t.{key}") if isinstance(key, str) else key for key in keys]
    needed = {key.column for key in grouped} | {column for column, _ in selection.chosen()}
    spans = table.spans if needed <= set(table.keys) else ()
    pieces = [
        (step, *piece)
        for step, (since, until) in enumerate([selection.period] if periods is None else periods)
        if since < until
        for piece in cover(since, until, spans)
    ]
    if not pieces:
        return []
    measures = [table.measures[0], *measures]
    names = [f"k{n}" for n in range(len(grouped))]
    columns = [f"{key.sql} AS {name}" for key, name in zip(grouped, names, strict=True)]
    columns += [f"sign * ({m}) AS m{n}" for n, m in enumerate([*measures, *order])]
    where, values = selection.where("t")
    parts, parameters = [], []
    for source, join, rolled in (
        (table.name, "", False),
        (f"{table.name}_rollup", "t.span = p.span AND ", True),
    ):
        if listed := ", ".join(str(piece) for piece in pieces if bool(piece[2]) == rolled):
            parts.append(
                f"SELECT step, {', '.join(columns)} FROM (SELECT column1 AS step, column2 AS sign,"
                f" column3 AS span, column4 AS since, column5 AS until FROM (VALUES {listed}) AS v) AS p"
                f" CROSS JOIN {source} AS t WHERE {join}t.at >= p.since AND t.at < p.until AND {where}"
            )
            parameters += [*(value for key in grouped for value in key.parameters), *values]
    groups = ", ".join(["step", *names])
    totals = ", ".join(f"CAST(SUM(m{n}) AS BIGINT)" for n in range(len(measures)))
    ranks = [f"SUM(m{n + len(measures)}) DESC" for n in range(len(order))]
    return db.rows(
        f"SELECT {groups}, {totals} FROM ({' UNION ALL '.join(parts)}) AS pieces GROUP BY {groups}"
        + (" HAVING SUM(m0) > 0" if netted else "")
        + (f" ORDER BY {', '.join([*ranks, groups])}" if order else "")
        + ("" if limit is None else f" LIMIT {int(limit)}"),
        parameters,
    )
