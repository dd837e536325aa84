"""`collector`, and `runglass` with no command."""

import click

from runglass.cli.context import opened
from runglass.cli.output import note, print_json, say
from runglass.collector import control
from runglass.config import load_config
from runglass.home import Home
from runglass.reports import words
from runglass.reports.filters import Filter
from runglass.reports.usage import totals
from runglass.store import sessions
from runglass.store.database import Database
from runglass.web.signin import sign_in_url


def history_line(db: Database) -> str:
    if not (count := len(sessions.ids(db))):
        return "No agent's history was found. `runglass demo` shows the dashboard on made-up data."
    total = totals(db, Filter())
    cost = words.money(total.known_cost, total.lower_bound, bool(total.unpriced_models))
    return f"{words.counted(count, 'session')}, {words.tokens(total.tokens)} tokens, {cost} at API prices."


def open_dashboard(home: Home, browser: bool) -> None:
    import webbrowser

    from runglass.install import places

    with opened() as store:
        say(history_line(store.db))
    if not places.remembered():
        note("`runglass setup` adds the hooks that show runs as they happen.")
    url = sign_in_url(home, control.start(home).port)
    click.echo(url)
    if browser:
        webbrowser.open(url)


@click.group()
def collector() -> None:
    """Start, stop or look at the background process.

    It takes events in, serves the dashboard and delivers to reporters. Hooks start it when they need it,
    and it leaves when it has long been idle.

    \b
    Example:
      runglass collector status
    """


@collector.command()
def start() -> None:
    """Start the collector, unless it runs."""
    home = Home.find()
    load_config(home)  # A mistake in it is better told here than in the collector's log.
    _tell(control.start(home))


@collector.command()
def stop() -> None:
    """Stop the collector. The next hook starts it again, unless autostart is off."""
    say("Stopped the collector." if control.stop(Home.find()) else "The collector does not run.")


@collector.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def status(as_json: bool) -> None:
    """Say whether the collector runs. Exits 1 if it does not."""
    found = control.running(Home.find())
    if as_json:
        print_json({"running": bool(found), "pid": found and found.pid, "port": found and found.port})
    else:
        _tell(found)
    raise SystemExit(0 if found else 1)


def _tell(found: control.Running | None) -> None:
    say(
        f"The collector runs as process {found.pid}, on port {found.port}."
        if found
        else "The collector does not run."
    )
