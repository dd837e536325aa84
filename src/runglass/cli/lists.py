"""`runglass runs`, `sessions`, `tools` and `files`."""

from collections.abc import Sequence
from typing import get_args

import click
from msgspec import Struct

from runglass import clock, limits
from runglass.cli.context import opened
from runglass.cli.options import Asked, report_options
from runglass.cli.output import Column, note, nothing, print_csv, print_json, print_json_list, say, table
from runglass.cli.run_tables import SHORT_ID, print_runs, print_sessions, short_project
from runglass.reports import insights
from runglass.reports import runs as run_report
from runglass.reports import sessions as session_report
from runglass.reports.spreadsheet import csv_lines, to_csv
from runglass.reports.words import UNKNOWN, duration, percent

limit_option = click.option(
    "--limit",
    type=click.IntRange(0, 1 << 31),
    metavar="N",
    help=f"At most N rows; 0 for all. Default: {limits.LIST_ROWS} in a table, all in JSON and CSV.",
)


def _most(limit: int | None, asked: Asked) -> int | None:
    return (limit if limit is not None or asked.as_json or asked.as_csv else limits.LIST_ROWS) or None


def _printed(name: str, rows: Sequence[Struct], kind: type[Struct], asked: Asked) -> bool:
    """Deals with JSON, CSV and an empty list. Otherwise the caller prints its table."""
    if asked.as_json:
        print_json_list(name, rows)
    elif asked.as_csv:
        print_csv(to_csv(rows, kind))
    elif not rows:
        nothing(name.replace("tools", "tool calls"), asked.narrowed)
    else:
        return False
    return True


def _more(shown: int, most: int | None, which: str) -> None:
    if shown == most:
        say()
        note(f"The {shown:,} {which}. --limit 0 shows all.")


@click.command()
@limit_option
@report_options
def runs(limit: int | None, asked: Asked) -> None:
    """Runs, each from its prompt to its end, oldest first.

    \b
    Example:
      runglass runs --since today --project .
    """
    from runglass.live.forecasts import Forecasts
    from runglass.store import sessions as stored_sessions
    from runglass.store.runs import StoredRun

    most = _most(limit, asked)
    with opened() as store:
        chosen, now, forecasts = (
            asked.filter(store.db, store.config, store.home),
            clock.now(),
            Forecasts(store.db),
        )

        def forecast(each: StoredRun) -> run_report.Quantiles | None:
            stored = stored_sessions.get(store.db, each.session)
            made = stored and forecasts.of(stored, each.run, now)
            return {name: getattr(made, name) for name in run_report.QUANTILES} if made else None

        rows = run_report.runs(store.db, chosen, now, most, forecast=forecast)[::-1]
    if not _printed("runs", rows, run_report.RunRow, asked):
        print_runs(rows, chosen.zone)
        _more(len(rows), most, "latest")


@click.command()
@click.argument("id", required=False)
@click.option(
    "--sort", type=click.Choice(get_args(session_report.Sort)), default="last", help="Default: last."
)
@click.option(
    "--search", default="", metavar="WORDS", help="Look in prompts and titles, where they are kept."
)
@limit_option
@report_options
def sessions(id: str | None, sort: session_report.Sort, search: str, limit: int | None, asked: Asked) -> None:
    """Sessions, latest first, or one session's timeline.

    The beginning of an ID is enough.

    \b
    Examples:
      runglass sessions --sort cost --since 30d
      runglass sessions 3f2a91c0
    """
    if id is not None:
        _timeline(id, asked)
        return
    most = _most(limit, asked)
    with opened() as store:
        chosen = asked.filter(store.db, store.config, store.home)
        found = session_report.sessions(
            store.db, chosen, clock.now(), sort, sort != "project", 0, most, search
        )
        if search and not found.total and not (asked.as_json or asked.as_csv):
            kept = "" if store.config.prompts else " Prompts are kept only after `runglass setup --prompts`."
            note(f"No session's prompts hold those words.{kept}")
        elif not _printed("sessions", found.sessions, session_report.SessionRow, asked):
            ids = session_report.short_ids(store.db, [row.session_id for row in found.sessions], SHORT_ID)
            print_sessions(found.sessions, ids, chosen.zone)
            say()
            more = f"{len(ids):,} of {found.total:,}; --limit 0 shows all. " if found.total > len(ids) else ""
            note(f"{more}`runglass sessions ID` shows a timeline.")


def _timeline(id: str, asked: Asked) -> None:
    from runglass.cli.timeline import print_timeline
    from runglass.reports.moments import Moment, moments
    from runglass.reports.timeline import timeline

    if asked.narrowed:
        raise click.UsageError("A timeline shows its whole session. Leave out the filters, or the ID.")
    with opened() as store:
        zone = asked.filter(store.db, store.config).zone
        found = timeline(store.db, session_report.session_named(store.db, id), store.prices, clock.now())
    if found is None:
        raise click.ClickException("Nothing has happened in that session yet.")
    if asked.as_json:
        print_json(found)
    elif asked.as_csv:
        names = Moment.__struct_fields__
        rows = ([clock.iso(m.at), *(getattr(m, name) for name in names[1:])] for m in moments(found))
        print_csv("".join(csv_lines([names, *rows])))
    else:
        print_timeline(found, zone)


@click.command()
@click.option("--classes", is_flag=True, help="Split shell calls into test, build, install, git and other.")
@limit_option
@report_options
def tools(classes: bool, limit: int | None, asked: Asked) -> None:
    """Tools by their calls, failures and duration.

    \b
    Example:
      runglass tools --classes --since 7d
    """
    most = _most(limit, asked)
    with opened() as store:
        rows = insights.tools(store.db, asked.filter(store.db, store.config, store.home), classes, most)
    if not _printed("tools", rows, insights.ToolRow, asked):
        numbers = [Column(title, right=True) for title in ("Calls", "Failed", "Rate", "Mean", "Total")]
        table(
            [Column("Tool", least=12), *numbers],
            [
                [
                    (row.name or UNKNOWN) + (f" ({row.command_class})" if row.command_class else ""),
                    *(f"{row.calls:,}", f"{row.failures:,}", percent(row.failure_rate)),
                    *(duration(row.mean_s), duration(row.total_s)),
                ]
                for row in rows
            ],
        )
        _more(len(rows), most, "most called")


@click.command()
@click.option("--sort", type=click.Choice(get_args(insights.FileSort)), default="uses", help="Default: uses.")
@limit_option
@report_options
def files(sort: insights.FileSort, limit: int | None, asked: Asked) -> None:
    """The files that agents read and changed most.

    \b
    Example:
      runglass files --sort edits --project .
    """
    most = _most(limit, asked)
    with opened() as store:
        rows = insights.files(store.db, asked.filter(store.db, store.config, store.home), sort, most)
    if not _printed("files", rows, insights.FileRow, asked):
        numbers = [Column(title, right=True) for title in ("Reads", "Edits", "Added", "Removed")]
        table(
            [Column("File", least=24, tail=True), Column("Project", least=12, spare=1), *numbers],
            [
                [
                    r.path,
                    short_project(r.project),
                    *(f"{n:,}" for n in (r.reads, r.edits, r.added, r.removed)),
                ]
                for r in rows
            ],
        )
        _more(len(rows), most, f"with most {sort}")
