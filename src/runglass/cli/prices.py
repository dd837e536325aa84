"""`runglass prices`: the price table, and bringing it up to date."""

import click

from runglass import clock
from runglass.cli.output import Column, note, print_csv, print_json, say, table
from runglass.config import load_config
from runglass.home import Home
from runglass.pricing.listing import Listed, listing
from runglass.pricing.published import URL
from runglass.pricing.table import SUBSCRIBERS, load_prices
from runglass.reports.spreadsheet import to_csv
from runglass.reports.words import counted, plain, tokens

_COLUMNS = [
    Column("Model", least=24),
    *(Column(title, right=True) for title in ("Input", "Output", "Read", "Write 5m", "Write 1h")),
    Column("Tier", right=True, spare=1),
    Column("Fast", right=True, spare=2),
]


def _cells(row: Listed) -> list[str]:
    rates = row.input, row.output, row.cache_read, row.cache_write_5m, row.cache_write_1h
    return [
        row.model + " *" * row.own,
        *(f"{rate:g}" for rate in rates),
        "" if row.long_context_above is None else tokens(row.long_context_above),
        f"{row.fast:.2g}x" if row.fast and row.fast != 1 else "",
    ]


@click.group(invoke_without_command=True)
@click.option(
    "--model", default="", metavar="NAME", help="A part of a name, or an id as your agent gives it."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@click.pass_context
def prices(ctx: click.Context, model: str, as_json: bool, as_csv: bool) -> None:
    """List today's prices, or fetch new ones.

    Add your own under [prices] and [aliases] in config.toml.

    \b
    Example:
      runglass prices --model opus
    """
    if ctx.invoked_subcommand:
        return
    if as_json and as_csv:
        raise click.UsageError("Choose one of --json and --csv.")
    home = Home.find()
    known = load_prices(home, load_config(home))
    rows = listing(known, clock.to_datetime(clock.now()).date(), model)
    source, as_of = known.table.source, known.table.as_of
    if as_json:
        print_json({"source": source, "as_of": as_of, "models": rows, "problems": known.problems})
    elif as_csv:
        print_csv(to_csv(rows, Listed))
    elif rows:
        table(_COLUMNS, map(_cells, rows))
        say()
        note(
            "Dollars for a million tokens; read and write are the cache's. Prompts over the tier cost more."
            f"{' * From your config.' * any(row.own for row in rows)} From {source}, {as_of}. {SUBSCRIBERS}"
        )
    else:
        note(f"{model[:80]!r} has no price. Run `runglass prices update`, or add one in {home.config_file}.")
    for problem in known.problems:
        click.echo(plain(problem), err=True)


@prices.command()
@click.option(
    "--from", "source", default=URL, show_default=True, metavar="URL|FILE", help="Where the list is."
)
def update(source: str) -> None:
    """Fetch the list that genai-prices publishes, and reprice your history.

    \b
    Example:
      runglass prices update
    """
    from runglass.cli.context import opened
    from runglass.pricing.update import update as fetch

    table, changed = fetch(Home.find(), source)
    with opened():  # Opening the store reprices it.
        say(f"{counted(len(table.models), 'model')} priced, {len(changed)} new or changed.")
    if changed:
        note(", ".join(changed))
