"""Sums over any period, in any time zone, without reading all of the period's rows.

A rollup sums a detail table over whole spans of UTC. A period is the spans nearest to it, plus or minus
the finer rows at its two edges. For a local day those are the hours between two midnights, when little
happens. Every measure is therefore a sum or a count, never a flag or a maximum.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from runglass.clock import DAY_MS
from runglass.store.database import Database, Row
from runglass.store.selection import Selection
from runglass.store.sqlite import SQLite

Period = tuple[int, int]


class Table(NamedTuple):
    name: str
    own: tuple[str, ...]  # Its columns between `model` and the measures.
    measures: tuple[str, ...]  # The first is a count that no row has at 0.
    keys: tuple[str, ...] = ()  # The columns that its rollup keeps. Without any, it has no rollup.
    fine: tuple[str, ...] = ()  # Those that only its shortest span keeps: they would multiply the others.
    spans: tuple[int, ...] = (32, 1)  # In days, longest first. Each is a multiple of the next.


_WHERE = ("member", "project", "agent", "branch", "model")

SPEND = Table(
    "spend",
    ("subagent", "run", "last_at"),
    (
        *("requests", "input", "output", "cache_read", "cache_write_5m", "cache_write_1h", "cost"),
        *("unpriced", "partial", "side_tokens", "side_cost", "subagent_cost", "compaction_cost"),
        *("misses", "miss_cost", "growth_cost"),
    ),
    (*_WHERE, "subagent"),
    ("subagent",),
)
RUNS = Table(
    "runs",
    ("category", "state", "id", "ended_at", "last_at", "tokens", "restart", "body", "prompt"),
    ("runs", "active_ms", "waiting_ms", "requests", "cost", "unpriced", "partial", "uncounted"),
    (*_WHERE, "category", "state"),
    ("branch",),
)
TOOLS = Table(
    "tools",
    ("name", "command_class"),
    ("calls", "failures", "timed", "duration_ms"),
    (*_WHERE, "name", "command_class"),
    ("branch", "model"),
)
# A day has nearly as many files as its runs have, so days would only copy the detail.
FILES = Table(
    "files",
    ("path",),
    ("uses", "edits", "added", "removed"),
    (*_WHERE, "path"),
    ("branch", "model"),
    (96, 32),
)
WAITS = Table("waits", ("reason",), ("waits", "waiting_ms"))


def roll(db: Database, table: Table, sign: int, where: str, parameters: Sequence[Any]) -> None:
    """Adds the detail rows that match to the rollup, or with a negative sign takes them out of it."""
    if table.keys:
        db.run(_rolling(table, sign, where), parameters)


@cache
def _rolling(table: Table, sign: int, where: str) -> str:
    keys = ", ".join(("span", "at", *table.keys))
    fine = f"CASE WHEN span = {table.spans[-1]} THEN {{}} ELSE '' END"
    kept = [fine.format(key) if key in table.fine else key for key in table.keys]
    groups = ", ".join(("span", f"at - at % (span * CAST({DAY_MS} AS BIGINT))", *kept))
    return (
        f"INSERT INTO {table.name}_rollup ({keys}, {', '.join(table.measures)})"
        f" SELECT {groups}, {', '.join(f'{sign} * SUM({m})' for m in table.measures)} FROM {table.name}"
        f" CROSS JOIN ({' UNION ALL '.join(f'SELECT {span} AS span' for span in table.spans)}) AS spans"
        f" WHERE {where} GROUP BY {groups} ON CONFLICT ({keys}) DO UPDATE SET "
        + ", ".join(f"{m} = {table.name}_rollup.{m} + excluded.{m}" for m in table.measures)
    )


def sweep(db: Database, table: Table, member: int) -> None:
    """Deletes the rollup's rows that count nothing any more, and with them their names."""
    if table.keys:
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


def _rows_in(db: Database, table: Table, pieces: Sequence[tuple[int, ...]], rolled: bool, where: str) -> str:
    """Joins each piece `p` to its rows `t`, by one range of the primary key."""
    source = f"{table.name}_rollup" if rolled else table.name
    within = f"{'t.span = p.span AND ' * rolled}t.at >= p.since AND t.at < p.until"
    listed = (
        "(SELECT column1 AS step, column2 AS span, column3 AS since, column4 AS until"
        f" FROM (VALUES {', '.join(map(str, pieces))}) AS v) AS p"
    )
    if isinstance(db, SQLite):
        return f"{listed} CROSS JOIN {source} AS t ON {within} WHERE {where}"
    # PostgreSQL cannot estimate a join by ranges, and would hold every row against every piece.
    rows = f"SELECT * FROM {source} AS t WHERE {within} AND {where} OFFSET 0"
    return f"{listed} CROSS JOIN LATERAL ({rows}) AS t"


def sums(
    db: Database,
    table: Table,
    selection: Selection,
    keys: Sequence[str | Key],
    measures: Sequence[str],
    periods: Sequence[Period] | None = None,
    *,
    best: Sequence[str] = (),
    limit: int | None = None,
    netted: bool = True,
) -> list[Row]:
    """Rows of the period's index, the keys, the table's count and the measures, in no order.

    With a `limit`, only the rows that are among that many greatest in one of the measures named in `best`.
    It is one statement, so that all pieces are read at one moment. A key that depends on a measure can put
    an edge in another group than the span that it is taken from: then `netted` is off, and the caller joins
    those groups and drops the empty ones.
    """
    grouped = [Key(key, f"t.{key}") if isinstance(key, str) else key for key in keys]
    needed = {key.column for key in grouped} | {column for column, _ in selection.chosen()}
    spans = table.spans if table.keys and needed <= set(table.keys) else ()
    if needed & set(table.fine):
        spans = spans[-1:]
    # One SELECT for each source and sign: multiplying every row by its sign costs a sixth of the time.
    pieces: dict[tuple[bool, int], list[tuple[int, ...]]] = {}
    for step, (since, until) in enumerate([selection.period] if periods is None else periods):
        for sign, span, *edges in cover(since, until, spans) if since < until else ():
            pieces.setdefault((span > 0, sign), []).append((step, span, *edges))
    if not pieces:
        return []
    measures = [table.measures[0], *measures]
    where, values = selection.where("t")
    parts, parameters = [], []
    for (rolled, sign), some in pieces.items():
        columns = [f"{key.sql} AS k{n}" for n, key in enumerate(grouped)]
        columns += [f"{'-' * (sign < 0)}({measure}) AS m{n}" for n, measure in enumerate(measures)]
        parts.append(f"SELECT step, {', '.join(columns)} FROM {_rows_in(db, table, some, rolled, where)}")
        parameters += [*(value for key in grouped for value in key.parameters), *values]
    names = [f"k{n}" for n in range(len(grouped))]
    groups = ", ".join([*names, "step"])  # SQLite sorts fastest where the first column decides.
    totals = [f"CAST(SUM(m{n}) AS BIGINT) AS s{n}" for n in range(len(measures))]
    selected = ", ".join(["step", *names, *totals])
    sql = f"SELECT {selected} FROM ({' UNION ALL '.join(parts)}) AS pieces GROUP BY {groups}"
    if netted:
        sql += " HAVING SUM(m0) > 0"
    if limit is not None:
        ranked = (
            f"SELECT * FROM summed ORDER BY s{measures.index(m)} DESC, {groups} LIMIT {int(limit)}"
            for m in best
        )
        sql = f"WITH summed AS ({sql}) " + " UNION ".join(
            f"SELECT * FROM ({each}) AS best" for each in ranked
        )
    return db.rows(sql, parameters)
