"""`doctor`."""

import os
import sqlite3
import textwrap

import click

from runglass.cli.output import print_json, say, screen_width
from runglass.errors import UserError
from runglass.install.check import Check
from runglass.reports.words import plain


def _all_checks() -> list[Check]:
    from runglass.cli.context import opened
    from runglass.install.doctor import checks
    from runglass.team import joining

    try:
        with opened() as (home, config, db, _):
            return [*checks(home, config, db, load_reporters=True), *joining.checks(home, config, db)]
    except (UserError, OSError, sqlite3.DatabaseError) as error:
        return [Check("Config and store", False, str(error), "Mend this first; the other checks need it.")]


def _print(check: Check, width: int) -> None:
    mark = "ok     " if check.ok else "PROBLEM"
    if not os.environ.get("NO_COLOR"):
        mark = click.style(mark, fg="green" if check.ok else "red")
    margin = " " * (len("PROBLEM") + 2)
    texts = [f"{check.name}: {check.detail}", *([check.cure] if check.cure else [])]
    lines = [
        line
        for text in texts
        for line in textwrap.wrap(
            plain(text), width - len(margin), break_long_words=False, break_on_hyphens=False
        )
    ]
    say(f"{mark}  " + f"\n{margin}".join(lines))


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the checks as JSON.")
def doctor(as_json: bool) -> None:
    """Check everything and say how to mend it.

    Exits 1 if there is a problem.

    \b
    Example:
      runglass doctor
    """
    checks = _all_checks()
    healthy = all(check.ok for check in checks)
    if as_json:
        print_json({"ok": healthy, "checks": checks})
    else:
        for check in checks:
            _print(check, max(screen_width(), 40))
    raise SystemExit(0 if healthy else 1)
