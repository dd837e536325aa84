"""`status`, `top`, `wait` and `statusline`."""

import sys

import click

from runglass import clock, limits
from runglass.cli import board as view
from runglass.cli.context import Opened, opened
from runglass.cli.output import cut, note, print_json, say, screen_width
from runglass.errors import UserError
from runglass.live import waiting
from runglass.live.board import board, card, new_forecasts
from runglass.live.model import Card
from runglass.reports.words import plain

_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.command()
@_json
def status(as_json: bool) -> None:
    """Show what your agents are doing now.

    Runs that wait for you come first, then budgets and plan limits.

    \b
    Example:
      runglass status --json | jq '.runs[] | select(.state == "waiting")'
    """
    with opened() as store:
        shown = board(store.db, store.config, clock.now(), prices=store.prices)
    if as_json:
        print_json(view.board_json(shown))
        return
    say(view.summary(shown, store.home), bold=True)
    for each in shown.cards or shown.ended[:1]:
        say()
        say(cut(plain(view.headline(each, shown.now)), screen_width()), bold=each.run.state == "waiting")
        say(cut(plain(f"{'':<10}{view.details(each)}"), screen_width()), dim=True)
    if lines := view.footer(shown):
        say()
    for line in lines:
        note(line)


@click.command()
@_json
@click.pass_context
def top(ctx: click.Context, as_json: bool) -> None:
    """Watch all runs on a live board.

    Runs that wait for you come first, each with its terminal or tmux pane. Press q to leave. Outside a
    terminal this prints what `status` prints.

    \b
    Example:
      runglass top
    """
    if as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        ctx.invoke(status, as_json=as_json)
        return
    from runglass.cli.top import Top

    with opened() as store:
        app = Top(store)
        app.run()
    if app.failure:
        raise app.failure


@click.command()
@click.argument("run", required=False)
@click.option(
    "--timeout", type=click.FloatRange(0, 1e9), metavar="S", help="Give up after this many seconds."
)
@_json
def wait(run: str | None, timeout: float | None, as_json: bool) -> None:
    """Wait until a run is over.

    RUN is the start of a run's id, or of a session's. Without it, this waits for all runs that are open
    now, and exits with the worst outcome.

    \b
    Exit codes:
      0 finished   1 failed   3 cancelled or unknown
      4 nothing running   124 timed out

    \b
    Example:
      runglass wait --timeout 600 && make test
    """
    deadline = limits.MAX_TIME_MS if timeout is None else clock.now() + timeout * 1000
    with opened() as store:
        try:
            code, cards = _wait(store, run, deadline)
        except UserError as error:  # Its usual exit code would say that a run failed.
            click.echo(f"Error: {error}", err=True)
            sys.exit(waiting.NOTHING_RUNNING)
    if as_json:
        print_json({"runs": [view.card_json(each) for each in cards], "timed_out": code == waiting.TIMED_OUT})
    else:
        for each in cards:
            say(plain(view.headline(each, clock.now())))
        if code in (waiting.NOTHING_RUNNING, waiting.TIMED_OUT):
            click.echo("Timed out." if cards else "Nothing is running.", err=True)
    sys.exit(code)


def _wait(store: Opened, name: str | None, deadline: float) -> tuple[int, list[Card]]:
    runs, forecasts = waiting.awaited(store.db, name, clock.now()), new_forecasts(store.db)
    times = view.ticks(store.home)
    try:
        while True:
            now = next(times)
            runs = [waiting.followed(store.db, each, now) for each in runs]
            cards = [card(store.db, each, now, forecasts, store.prices) for each in runs]
            # An end that is still settling when the time is up is the best answer that there is.
            code = waiting.exit_code(runs, limits.MAX_TIME_MS if now >= deadline else now)
            if code is not None or now >= deadline:
                return waiting.TIMED_OUT if code is None else code, cards
            first = next((each for each in cards if each.run.ended_at is None), cards[0])
            _progress(view.headline(first, now))
    finally:
        _progress("")


def _progress(text: str) -> None:
    if sys.stderr.isatty():
        click.echo(f"\r\x1b[K{cut(plain(text), screen_width() - 1)}", err=True, nl=False)


@click.command()
@_json
def statusline(as_json: bool) -> None:
    """Print one line for tmux, a shell prompt or Claude Code.

    `runglass setup --statusline` adds it to Claude Code, which is also how plan limits are read.

    \b
    Example, in ~/.tmux.conf:
      set -g status-right '#(runglass statusline)'
    """
    from runglass.statusline import line

    if as_json:
        print_json({"line": line()})
    else:
        say(line())
