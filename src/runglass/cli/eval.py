"""`runglass eval`: how well the forecast would have done on the user's own history."""

import click
from msgspec import Struct

from runglass import limits
from runglass.cli.context import opened
from runglass.cli.options import Asked, report_options
from runglass.cli.output import Column, note, print_csv, print_json, say, table
from runglass.forecast.replay import Evaluation, Score
from runglass.reports.spreadsheet import to_csv
from runglass.reports.words import counted, percent

_MEASURES = (
    ("The 50% range held", "coverage_50", percent),
    ("The 80% range held", "coverage_80", percent),
    ("Typical error of the median", "error_factor", "{:.1f}x".format),
    ("Typical 50% range, top over bottom", "width_50", "{:.1f}x".format),
    ("Typical 80% range, top over bottom", "width_80", "{:.1f}x".format),
    ("Loss (lower is better)", "loss", "{:.3f}".format),
)


class _Row(Struct):
    measure: str
    forecast: float
    baseline: float


@click.command("eval")
@click.option(
    "--runs",
    "most",
    type=click.IntRange(1, limits.MAX_EVALUATED_RUNS),
    default=limits.EVALUATED_RUNS,
    show_default=True,
    help="Replay at most this many of the latest runs.",
)
@report_options
def evaluate(asked: Asked, most: int) -> None:
    """Show how well the forecast would have done on your history.

    Replays your runs in order, each forecast knowing only what had happened by then.

    \b
    Example:
      runglass eval --since 90d
    """
    from runglass.live import learning

    with opened() as store:
        result = learning.evaluate(store.db, asked.filter(store.db, store.config, store.home), most)
    ours, theirs = result.forecast, result.baseline
    if asked.as_json:
        print_json(result)
    elif asked.as_csv:
        names = [name for _, name, _ in _MEASURES] if ours else []
        print_csv(to_csv([_Row(name, getattr(ours, name), getattr(theirs, name)) for name in names], _Row))
    elif ours and theirs:
        _show(result, ours, theirs)
    else:
        say(f"Too few runs to judge the forecast: {result.runs} finished, and it takes {result.needed_runs}.")


def _show(result: Evaluation, ours: Score, theirs: Score) -> None:
    columns = [Column(""), Column("Forecast", right=True), Column("Baseline", right=True)]
    table(
        columns, [(title, text(getattr(ours, n)), text(getattr(theirs, n))) for title, n, text in _MEASURES]
    )
    gain = result.gain or 0
    say(f"\nThe forecast's loss is {abs(gain):.1%} {'below' if gain >= 0 else 'above'} the baseline's.")
    note(
        f"From {counted(result.points, 'forecast')} in {counted(result.runs, 'finished run')}. Not scored:"
        f" {counted(result.other_runs, 'run')} cut short, over at once, or with a silence that may have been"
        " a wait. The baseline knows only your earlier runs' lengths, the prompt's category and the elapsed"
        " time."
    )
