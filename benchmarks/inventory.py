"""Fails unless every command and every route is timed by a benchmark or named here with a reason."""

import re
import sys
from collections.abc import Iterator
from urllib.parse import urlsplit

import click
import pages
import reports
import team
from harness import parser, scratch_home
from litestar import Litestar

from runglass.cli.main import cli
from runglass.team.environment import read_environment
from runglass.team.server import team_app
from runglass.web.local import local_app
from runglass.web.otlp import post_logs
from runglass.web.pulse import Pulse

# Those that are timed, but not from a list of command lines or addresses.
ELSEWHERE = {
    "hook_delay.py": ["runglass emit"],
    "live.py": ["runglass statusline", "GET /events"],
    "team.py": ["runglass serve", "runglass login", "runglass logout"],
    "uploads.py": ["POST /api/ingest"],
}
UNTIMED = {
    "It shows made-up data of its own, whatever the store holds.": ["runglass demo"],
    "It downloads prices, and then derives every session again as an import does.": [
        "runglass prices update"
    ],
    "It works once, on an empty database, and then does what `team invite` does.": ["runglass team init"],
    "No agent waits for it: Claude Code exports its telemetry in the background.": ["POST /v1/logs"],
    "`login` and `logout` call it, and they are timed.": ["GET /api/ingest/welcome", "POST /oauth/revoke"],
    "It does what a `team` command does, and that is timed.": [
        *("POST /members", "POST /members/{id}/reset"),
        *("POST /members/{id}/remove", "POST /members/{id}/delete"),
    ],
    "It hashes a password, which is slow on purpose.": [
        *("POST /sign-in", "POST /join/{secret}", "POST /account/password"),
    ],
    "It waits for an identity provider.": ["GET /oidc/start", "GET /oidc/callback"],
    "It reads or changes a row or two by their key, and no history.": [
        *("GET /join/{secret}", "POST /sign-out", "POST /members/{id}/role", "POST /tokens/{id}/revoke"),
        *("POST /device", "POST /oauth/device", "POST /oauth/token"),
    ],
}


def commands(command: click.Command = cli, name: str = "runglass") -> Iterator[str]:
    if not isinstance(command, click.Group) or command.invoke_without_command:
        yield name
    if isinstance(command, click.Group):
        context = click.Context(command)
        for word in command.list_commands(context):
            yield from commands(command.get_command(context, word), f"{name} {word}")


def routes(app: Litestar) -> set[str]:
    implied = {"OPTIONS", "HEAD"}
    return {f"{method} {route.path_format}" for route in app.routes for method in route.methods - implied}


def everything() -> set[str]:
    with scratch_home() as home:
        served = team_app(home, read_environment(home, {}))
        served.state.team.pool.close()
        return {*commands(), *routes(local_app(home, Pulse(), 0, [post_logs])), *routes(served)}


def listed(known: set[str]) -> Iterator[str]:
    """The names of what the benchmarks' lists time."""
    for line in (*reports.REPORTS, *reports.CHORES, *reports.WHOLE, *team.COMMANDS):
        for command in line.split("; "):
            yield max((name for name in known if f"runglass {command} ".startswith(f"{name} ")), key=len)
    for address in (*(each for some in pages.ADDRESSES.values() for each in some), *team.ADDRESSES):
        asked = f"GET {urlsplit(address).path}"
        yield from (name for name in known if re.fullmatch(re.sub(r"{\w+}", "[^/]+", name), asked))


def main() -> None:
    parser(__doc__).parse_args()
    known = everything()
    timed = {*listed(known), *(name for names in ELSEWHERE.values() for name in names)}
    excused = {name for names in UNTIMED.values() for name in names}
    print(f"Of {len(known)} commands and routes, {len(known & timed)} are timed. These are not:")
    for reason, names in UNTIMED.items():
        print(f"  {', '.join(names)}\n      {reason}")
    problems = [
        *(f"{name} is neither timed nor named with a reason." for name in known - timed - excused),
        *(f"{name} is named, but does not exist." for name in (timed | excused) - known),
        *(f"{name} is timed, and needs no reason." for name in timed & excused),
    ]
    sys.exit("\n".join(sorted(problems)) or 0)


if __name__ == "__main__":
    main()
