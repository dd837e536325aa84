"""Usage as a terminal shows it."""

from collections.abc import Sequence
from datetime import tzinfo

from runglass.cli.output import Column, note, nothing, say, table
from runglass.cli.run_tables import SHORT_ID, print_runs, short_project
from runglass.pricing.table import SUBSCRIBERS, Prices
from runglass.reports.amounts import Amount
from runglass.reports.blocks import Block
from runglass.reports.sessions import shortened
from runglass.reports.usage import OTHERS, By, SessionUsage, Totals, Usage
from runglass.reports.why import Why
from runglass.reports.words import UNKNOWN, counted, money, percent, tokens

_TOKENS = [
    Column("Input", right=True, spare=3),
    Column("Output", right=True, spare=1),
    Column("Cache read", right=True, spare=2),
    Column("Cache write", right=True, spare=4),
]
_COST = Column("Cost", right=True)


def _numbers(amounts: Sequence[Amount]) -> list[str]:
    cost = sum(amount.cost_usd for amount in amounts)
    bound = any(amount.lower_bound for amount in amounts)
    return [
        tokens(sum(amount.input for amount in amounts)),
        tokens(sum(amount.output for amount in amounts)),
        tokens(sum(amount.cache_read for amount in amounts)),
        tokens(sum(amount.cache_write_5m + amount.cache_write_1h for amount in amounts)),
        money(cost, bound, any(amount.unpriced_requests for amount in amounts)),
    ]


def print_usage(report: Usage, by: By, narrowed: bool, most: int | None) -> None:
    """Beyond `most` rows, the earliest or the cheapest are folded into one, so that the rows still add up."""
    if not report.rows:
        if not report.totals.runs_without_tokens:
            nothing("usage", narrowed)
        _print_doubts(report.totals)
        return
    in_time = by in ("day", "week", "month", "block")
    rows = report.rows
    folded: Sequence[Amount] = ()
    if most and len(rows) > most + 1:
        rows, folded = (rows[-most:], rows[:-most]) if in_time else (rows[:most], rows[most:])
    title = "Week of" if by == "week" else by.capitalize()
    columns = [Column(title, least=0 if in_time else 16, tail=by == "project"), *_TOKENS, _COST]
    lines = [[row.key or f"(no {by})", *_numbers([row])] for row in rows]
    ids = shortened([row.key for row in rows], {row.key for row in report.rows}, SHORT_ID)
    for line, row, id in zip(lines, rows, ids, strict=True):
        if isinstance(row, Block):
            line.append(money(row.usd_per_hour, row.lower_bound))
        elif isinstance(row, SessionUsage):
            line[:1] = id or line[0], short_project(row.project)
    rest = [f"{len(folded):,} {'earlier' if in_time else 'more'}", *_numbers(folded)]
    total = ["Total", *_numbers([report.totals])]
    if by in ("block", "session", "run"):
        place = len(columns) if by == "block" else 1
        columns.insert(
            place, Column("Per hour", right=True) if by == "block" else Column("Project", least=10)
        )
        rest.insert(place, "")
        total.insert(place, "")
    if folded:
        lines.insert(0 if in_time else len(lines), rest)
    table(columns, lines, total)
    say()
    if isinstance(last := rows[-1], Block) and last.active:
        _print_active(last)
    if folded or last.key == OTHERS:
        note("--all shows every row.")
    _print_doubts(report.totals)


def _print_active(block: Block) -> None:
    pace = ""
    if block.projected_usd is not None:
        pace = (
            f" At {tokens(block.tokens_per_minute)} tokens a minute, it comes to"
            f" {money(block.projected_usd, block.lower_bound)} by its end."
        )
    note(f"The last block is still open.{pace}")


def _print_doubts(total: Totals) -> None:
    if total.side_tokens:
        share = (
            f", {percent(total.side_cost_usd / total.cost_usd)} of the total" if total.side_cost_usd else ""
        )
        cost = f" and {money(total.side_cost_usd)}{share}" if share else ""
        note(f"Side calls (titles, suggestions, side questions): {tokens(total.side_tokens)} tokens{cost}.")
    if total.partial_requests:
        note(f"≥ is a lower bound: {counted(total.partial_requests, 'request')} left no final token count.")
    if total.runs_without_tokens:
        runs = counted(total.runs_without_tokens, "run")
        note(f"The total leaves out {runs} whose agent reported no tokens.")
    if total.unpriced_models:
        note(
            f"The cost leaves out {counted(total.unpriced_requests, 'request')} with no price:"
            f" {', '.join(total.unpriced_models)}."
            " Run `runglass prices update`, or add a price to config.toml."
        )


def print_price_notes(prices: Prices, total: Totals) -> None:
    for problem in prices.problems if total.unpriced_models else ():
        note(problem)
    note(SUBSCRIBERS)


def print_why(why: Why, zone: tzinfo | None) -> None:
    def cause(name: str, usd: float | None) -> list[str]:
        if usd is None or (not why.cost_usd and why.lower_bound):
            return [name, money(None), percent(None)]
        return [name, money(usd), percent(usd / why.cost_usd if why.cost_usd else None)]

    say()
    table(
        [Column("Why it cost that", least=20), _COST, Column("Share", right=True)],
        [
            cause("Reading back a context that had grown", why.context_growth_usd),
            cause(f"{counted(why.cache_misses, 'cache miss')} after a pause", why.cache_miss_usd),
            cause("Subagents", why.subagents_usd),
            # Many clients bill these without a record, so finding none does not make them free.
            cause("Compaction", why.compaction_usd or None),
            cause("Side calls", why.side_calls_usd or None),
        ],
    )
    say()
    unseen = "" if why.compaction_usd and why.side_calls_usd else f" {UNKNOWN} means that none was recorded."
    note(f"Cache hit rate: {percent(why.cache_hit_rate)} of all input. The causes overlap.{unseen}")
    if why.dearest_runs:
        say()
        say("The most expensive runs", bold=True)
        print_runs(why.dearest_runs, zone)
