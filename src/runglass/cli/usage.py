"""`runglass usage`."""

from collections.abc import Sequence
from typing import get_args

import click

from runglass import clock, limits
from runglass.cli.context import opened
from runglass.cli.options import Asked, report_options
from runglass.cli.output import print_csv, print_json
from runglass.reports.blocks import Block
from runglass.reports.usage import By, SessionUsage, Usage, UsageRow
from runglass.reports.usage import usage as usage_by

KEYS: Sequence[By] = [key for key in get_args(By) if key != "member"]


@click.command()
@click.option("--by", type=click.Choice(KEYS, case_sensitive=False), default="day", help="Default: day.")
@click.option(
    "--why", "explain", is_flag=True, help="Explain the cost: cache misses, growth, the most expensive runs."
)
@click.option("--all", "in_full", is_flag=True, help=f"Do not fold a table beyond {limits.LIST_ROWS} rows.")
@report_options
def usage(by: By, explain: bool, in_full: bool, asked: Asked) -> None:
    """Tokens and cost, by day or by another key.

    \b
    Examples:
      runglass usage --since 7d --why
      runglass usage --by model --project . --csv
    """
    if explain and asked.as_csv:
        raise click.UsageError("--why is not a table. Use it alone or with --json.")
    with opened() as store:
        chosen, now = asked.filter(store.db, store.config, store.home), clock.now()
        whole = in_full or asked.as_json or asked.as_csv
        report = usage_by(store.db, chosen, by, now, None if whole else limits.LIST_ROWS)
        reasons = None
        if explain:
            from runglass.reports.why import why

            reasons = why(store.db, chosen, now)
    if reasons and asked.as_json:
        print_json({"rows": report.rows, "totals": report.totals, "why": reasons})
        return
    show_usage(report, by, asked, in_full)
    if not asked.as_json and not asked.as_csv and report.rows:
        from runglass.cli.usage_tables import print_price_notes, print_why

        print_price_notes(store.prices, report.totals)
        if reasons:
            print_why(reasons, chosen.zone)


def show_usage(report: Usage, by: By, asked: Asked, in_full: bool = False) -> None:
    """As JSON, as CSV or as a table."""
    if asked.as_json:
        print_json(report)
    elif asked.as_csv:
        from runglass.reports.spreadsheet import to_csv

        kind = Block if by == "block" else SessionUsage if by in ("session", "run") else UsageRow
        print_csv(to_csv(report.rows, kind))
    else:
        from runglass.cli.usage_tables import print_usage

        print_usage(report, by, asked.narrowed, None if in_full else limits.LIST_ROWS)
