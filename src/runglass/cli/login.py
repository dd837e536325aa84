"""`login`, `logout` and `shared`: a member's side of a team."""

import sys

import click

from runglass import limits
from runglass.errors import UserError
from runglass.home import Home


def _token_from_stdin() -> str:
    if sys.stdin.isatty():
        typed: str = click.prompt("Token", hide_input=True, err=True)
    else:
        content = sys.stdin.buffer.read(limits.MAX_FORM_BYTES)
        # Windows PowerShell writes files as UTF-16.
        wide = content[:2] in (b"\xff\xfe", b"\xfe\xff")
        typed = content.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    token = typed.strip()
    if not token:
        raise UserError("There is no token on stdin. In CI, check that the secret reaches this job.")
    if len(token) > limits.MAX_NAME_CHARS or not all("!" <= character <= "~" for character in token):
        raise UserError("That is not a token: give only the one line that `runglass team token` printed.")
    return token


@click.command()
@click.argument("url")
@click.option("--token", metavar="-", help="Read a token from stdin, as CI does.")
@click.option("--no-browser", is_flag=True, help="Print the address to approve at, without opening it.")
def login(url: str, token: str | None, no_browser: bool) -> None:
    """Join a team server. This alone sends nothing.

    \b
    Examples:
      runglass login https://runglass.example.com
      echo "$RUNGLASS_TOKEN" | runglass login https://runglass.example.com --token -
    """
    from runglass.reports.words import plain
    from runglass.team.logins import log_in
    from runglass.team.wire import DeviceCode

    if token not in (None, "-"):
        raise UserError("Pass `--token -` and the token on stdin: others can read a command's arguments.")

    def show(code: DeviceCode) -> None:
        address = plain(code.verification_uri_complete)
        click.echo(f"Open {address}\nand approve the code {plain(code.user_code)}. Waiting…")
        if sys.stdout.isatty() and not no_browser and address.startswith(("https://", "http://")):
            click.launch(address)

    made = log_in(Home.find(), url, token and _token_from_stdin(), show)
    click.echo(plain(f"Logged in to {made.url} as {made.member}."))
    if made.shares:
        click.echo(plain(f"Shared with the team, as the config says: {', '.join(made.shares)}"))
    else:
        click.echo("Nothing is sent until you choose projects with `runglass setup`.")


@click.command()
def logout() -> None:
    """Stop sending to the team, and give this machine's token back.

    What waits to be sent is not. To have the server forget what it has, run `forget` and `flush` first.

    \b
    Example:
      runglass logout
    """
    from runglass.team.logins import log_out

    click.echo("\n".join(log_out(Home.find())))


@click.command()
@click.option("--pending", is_flag=True, help="Only what has not been sent yet.")
@click.option("--backfill", "patterns", metavar="PATTERN", multiple=True, help="As if these were backfilled.")
@click.option("--again", is_flag=True, help="Queue all of it once more, for a server that lost some.")
def shared(pending: bool, patterns: tuple[str, ...], again: bool) -> None:
    """Print exactly what is sent to the team, as JSON Lines.

    It changes no choice, and without --again it causes nothing to be sent.

    \b
    Examples:
      runglass shared --pending
      runglass shared --backfill 'github.com/acme/*'
    """
    from runglass.cli.context import opened
    from runglass.team.preview import preview

    if pending + bool(patterns) + again > 1:
        raise click.UsageError("Choose one of --pending, --backfill and --again.")
    if again:
        from runglass.team.joining import send_again

        send_again(Home.find())
        click.echo(
            "All that is shared waits to be sent again; nothing counts twice. `runglass flush` sends it now."
        )
        return
    with opened() as here:
        count = 0
        for line in preview(here.db, here.home, here.config, pending, patterns):
            click.echo(line, nl=False)
            count += 1
    if not count:
        click.echo("Nothing waits to be sent." if pending else "Nothing is shared so far.", err=True)
