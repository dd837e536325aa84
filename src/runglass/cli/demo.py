"""`demo`."""

import subprocess
import sys
import webbrowser

import click

from runglass import limits
from runglass.errors import UserError
from runglass.launch import ISOLATED


@click.command()
@click.option("--no-browser", is_flag=True, help="Print the address without opening it.")
@click.pass_context
def demo(ctx: click.Context, no_browser: bool) -> None:
    """Open the dashboard on made-up data, with runs in progress.

    Reads nothing of yours. It runs in the background from a temporary folder, and leaves with that
    folder when no page has been open for a while.

    \b
    Example:
      runglass demo --no-browser
    """
    server = subprocess.Popen(
        [sys.executable, ISOLATED, "-m", "runglass.demo"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
        text=True,
    )
    if not (url := server.stdout.readline().strip() if server.stdout else ""):
        raise UserError(f"The demo did not start. `{sys.executable} -m runglass.demo` shows why.")
    click.echo("This is a demo: its data is made up, and none of yours is read.")
    click.echo(
        f"Ends {limits.DEMO_IDLE_S // 60} minutes after its last page closes, or with: kill {server.pid}"
    )
    click.echo(url)
    if not (no_browser or ctx.find_root().params.get("no_browser")):
        webbrowser.open(url)
