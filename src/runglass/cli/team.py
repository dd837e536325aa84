"""`serve`, and `team`: administration on the server's database."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import get_args

import click
from msgspec.structs import replace

from runglass import clock, limits
from runglass.cli import output
from runglass.cli.options import Asked, report_options
from runglass.config import load_config
from runglass.errors import UserError
from runglass.home import Home
from runglass.reports.usage import By
from runglass.reports.usage import usage as usage_by
from runglass.store import members, settings
from runglass.store.database import Database
from runglass.store.pool import connect, sqlite_file
from runglass.team import accounts
from runglass.team.environment import REPRICING, SERVED_AT, Environment, read_environment


def _environment() -> Environment:
    return read_environment(Home.find(), os.environ)


@contextmanager
def _database(founding: bool = False) -> Iterator[Database]:
    """Only a command that can found a team makes a new file: any other has been run in the wrong place."""
    url = _environment().database_url
    if not founding and (file := sqlite_file(url)) and not file.exists():
        raise UserError(
            f"There is no team in {file}. Set RUNGLASS_DATABASE_URL and RUNGLASS_HOME as the server has them,"
            " or begin with `runglass team init EMAIL`."
        )
    with closing(connect(url)) as db:
        yield db


def _print_link(db: Database, email: str, secret: str) -> None:
    url = _environment().url or settings.get(db, SERVED_AT) or f"http://127.0.0.1:{limits.TEAM_PORT}"
    days = limits.LINK_S // 86400
    click.echo(
        f"This link sets the password of {accounts.address(email)}. It works once, for {days} days.", err=True
    )
    click.echo(f"{url}/join/{secret}")


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=limits.TEAM_PORT, show_default=True)
def serve(host: str, port: int) -> None:
    """Run a team's server: its collector and its dashboard.

    It uses RUNGLASS_DATABASE_URL, or else a SQLite file among runglass's data. Behind a TLS proxy, set
    RUNGLASS_URL to the address that members use.

    \b
    Examples:
      runglass team init ada@example.com && runglass serve
      RUNGLASS_DATABASE_URL=postgresql:///runglass runglass serve --port 7468
    """
    from runglass.team import server

    server.serve(
        Home.find(), _environment(), host, port, lambda url: click.echo(f"Serving the team at {url}")
    )


@click.group()
def team() -> None:
    """Administer a team, on the database that `serve` uses.

    \b
    Examples:
      runglass team init ada@example.com
      runglass team usage --by member --since 30d
    """


@team.command()
@click.argument("email")
def init(email: str) -> None:
    """Make the first admin, and print the link that sets their password.

    \b
    Example:
      runglass team init ada@example.com
    """
    with _database(founding=True) as db:
        _print_link(db, email, accounts.found_team(db, email, clock.now()))


@team.command()
@click.argument("email")
@click.option("--admin", is_flag=True, help="Let them see everyone's sessions and manage members.")
def invite(email: str, admin: bool) -> None:
    """Print a single-use link with which someone joins.

    \b
    Example:
      runglass team invite grace@example.com
    """
    with _database() as db:
        _print_link(db, email, accounts.invite(db, email, clock.now(), admin))


@team.command()
@click.argument("email")
def reset(email: str) -> None:
    """End a member's password and sign-ins, and print a link that sets a new one.

    \b
    Example:
      runglass team reset grace@example.com
    """
    with _database() as db:
        _print_link(db, email, accounts.reset(db, accounts.named(db, email), clock.now()))


@team.command()
@click.argument("email")
@click.option("--name", default="CI", show_default=True, help="What the dashboard calls the token.")
def token(email: str, name: str) -> None:
    """Print a token that can only send. A new address becomes a service account.

    \b
    Example:
      runglass team token ci@example.com --name nightly
    """
    with _database(founding=True) as db:
        click.echo(accounts.service_token(db, email, name, clock.now()))


@team.command()
@click.argument("email")
@click.option("--delete-data", is_flag=True, help="Also delete all that they sent, for good.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def remove(email: str, delete_data: bool, yes: bool) -> None:
    """Revoke a member's tokens, password and sign-ins at once.

    \b
    Example:
      runglass team remove grace@example.com --delete-data
    """
    from runglass.team.erasure import delete_member

    with _database() as db:
        member = accounts.named(db, email)
        if not delete_data:
            accounts.remove(db, member, clock.now())
            click.echo(
                f"Removed {member.email}. What they sent stays in the totals; --delete-data deletes it."
            )
        elif yes or click.confirm(f"Delete {member.email} and all that they sent, for good?", abort=True):
            delete_member(db, member, clock.now())
            click.echo(f"Deleted {member.email} and their data.")


@team.command("members")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def list_members(as_json: bool) -> None:
    """List the members, and who has stopped reporting.

    \b
    Example:
      runglass team members
    """
    from runglass.team.roster import roster

    with _database() as db:
        rows = [
            {
                "email": entry.member.email,
                "role": entry.member.role,
                "standing": entry.standing,
                "tokens": entry.tokens,
                "last_sent_at": entry.sent_at and clock.iso(entry.sent_at),
            }
            for entry in roster(db, clock.now())
        ]
    if as_json:
        return output.print_json({"members": rows})
    titles = [
        output.Column("Member", least=16),
        *map(output.Column, ("Role", "Standing", "Tokens", "Last sent")),
    ]
    return output.table(titles, [[str("never" if v is None else v) for v in row.values()] for row in rows])


@team.command()
@click.option(
    "--by", type=click.Choice(get_args(By), case_sensitive=False), default="member", show_default=True
)
@click.option("--member", "emails", metavar="EMAIL", multiple=True, help="Only what this member sent.")
@report_options
def usage(by: By, emails: tuple[str, ...], asked: Asked) -> None:
    """The team's tokens and cost, at the prices of its server.

    \b
    Examples:
      runglass team usage --by member --since 30d
      runglass team usage --by project --csv
    """
    from runglass.cli.usage import show_usage

    with _database() as db:
        chosen = asked.filter(db, load_config(Home.find()))
        if emails:
            chosen = replace(chosen, members=tuple(accounts.named(db, email).id for email in emails))
        report = usage_by(db, chosen, by)
        if by == "member":
            names = members.names(db)
            for row in report.rows:
                row.key = names.get(int(row.key), row.key)
        if members.outdated(db):
            click.echo(REPRICING, err=True)
    if report.rows or report.totals.runs_without_tokens or asked.as_json or asked.as_csv:
        show_usage(report, by, asked, in_full=True)
    else:
        click.echo("No such usage has been sent. `runglass team members` shows who sends.")
