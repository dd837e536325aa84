"""`reporters` and `flush`."""

import math
import time
from functools import partial
from typing import TYPE_CHECKING

import click

from runglass import limits
from runglass.cli import output
from runglass.cli.context import opened
from runglass.config import Config, load_config
from runglass.errors import UserError
from runglass.home import Home
from runglass.reports import words

if TYPE_CHECKING:
    from runglass.reporters.entries import Configured
    from runglass.reporters.status import Status

COLUMNS = (
    output.Column("Name", least=12),
    output.Column("State"),
    *(output.Column(title, right=True) for title in ("Waiting", "Lag", "Delivered", "Refused")),
)


@click.group()
def reporters() -> None:
    """List and test the reporters in your config.

    \b
    Example:
      runglass reporters list
    """


def _chosen(home: Home, config: Config, name: str | None) -> list["Configured"]:
    from runglass.reporters.entries import configured

    entries = configured(config.reporters)
    if not entries:
        raise UserError(f"No reporter is configured. Add a [[reporters]] entry to {home.config_file}.")
    if name is None:
        return [entry for entry in entries if entry.common.enabled]
    if found := [entry for entry in entries if entry.label.lower() == name.lower()]:
        return found
    known = ", ".join(entry.label for entry in entries)
    raise UserError(f"No reporter is called {words.plain(name)}. There are: {known}.")


def _remarks(status: "Status") -> list[str]:
    remarks = []
    if status.error:
        past = f"Last error, at {status.error_at}: " if status.ok and status.error_at else ""
        remarks.append(past + status.error)
    if status.raw_dropped:
        remarks.append(f"{words.counted(status.raw_dropped, 'raw payload')} dropped at the cap.")
    return [words.plain(f"{status.name}: {remark}") for remark in remarks]


@reporters.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def list_(as_json: bool) -> None:
    """Show each reporter's backlog and last error.

    \b
    Example:
      runglass reporters list --json
    """
    from runglass.reporters.status import statuses

    with opened() as it:
        found = statuses(it.db, it.config, it.home)
    if as_json:
        output.print_json({"reporters": found})
    elif not found:
        output.say(f"No reporter is configured. Add a [[reporters]] entry to {it.home.config_file}.")
    else:
        rows = (
            (s.name, s.state, f"{s.waiting:,}", words.duration(s.lag_s), f"{s.delivered:,}", f"{s.refused:,}")
            for s in found
        )
        output.table(COLUMNS, rows)
        if remarks := [remark for status in found for remark in _remarks(status)]:
            output.say("\n" + "\n".join(remarks))


@reporters.command()
@click.argument("name", required=False)
@click.option("--event", metavar="EVENT", help="The sample's name. By default, one that the reporter takes.")
def test(name: str | None, event: str | None) -> None:
    """Send a sample event to every enabled reporter, or to one.

    Exits 1 if one fails.

    \b
    Example:
      runglass reporters test webhook --event run.failed
    """
    from runglass.reporters.samples import sample_event, sample_for
    from runglass.reporters.status import try_out

    home = Home.find()
    entries = _chosen(home, load_config(home), name)
    if not entries:
        raise UserError("Every reporter is disabled. Name one to test it all the same.")
    for entry in entries:
        entry.common.enabled = True
    samples = [sample_event(event, e.common.detail) if event else sample_for(e) for e in entries]
    errors = try_out(home, list(zip(entries, samples, strict=True)))
    for entry, sample, error in zip(entries, samples, errors, strict=True):
        outcome = f"failed. {error}" if error else f"took a sample {sample['hook_event_name']}."
        output.say(words.plain(f"{entry.label}: {outcome}"))
    if any(errors):
        raise SystemExit(1)


@reporters.command()
@click.argument("name", required=False)
def retry(name: str | None) -> None:
    """Queue the events that were refused or skipped again.

    \b
    Example:
      runglass reporters retry webhook && runglass flush
    """
    from runglass.reporters.backlog import retry

    with opened() as it:
        for entry in _chosen(it.home, it.config, name):
            count = retry(it.db, it.config, entry)
            output.say(f"{entry.label}: {words.counted(count, 'event')} queued again.")


@reporters.command()
@click.argument("name")
def skip(name: str) -> None:
    """Set aside the event that a reporter keeps failing on.

    \b
    Example:
      runglass reporters skip webhook
    """
    from runglass.reporters.backlog import skip

    with opened() as it:
        entry = _chosen(it.home, it.config, name)[0]
        skipped = skip(it.home, it.db, it.config, entry)
    output.say(f"{entry.label}: {'one event set aside' if skipped else 'nothing waits'}.")


def _take_in(seconds: float) -> bool:
    """Returns whether all is queued. An end is announced a moment after its hook, once it has settled."""
    from runglass.live.news import unannounced
    from runglass.reporters.entries import configured
    from runglass.reporters.protocol import ENDS

    deadline = time.monotonic() + seconds
    while True:
        with opened() as it:
            wanted = any(entry.wants(name) for entry in configured(it.config.reporters) for name in ENDS)
            if not (wanted and unannounced(it.db, it.config)):
                return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.1)


@click.command()
@click.option(
    "--timeout",
    type=click.FloatRange(0, limits.MAX_RETRY_AFTER_S),
    default=limits.FLUSH_TIMEOUT_S,
    show_default=True,
    metavar="SECONDS",
    help="How long to keep trying.",
)
def flush(timeout: float) -> None:
    """Deliver what waits for reporters and your team's server.

    Works with or without a collector. Exits 1 if something still waits when the time is up.

    \b
    Example:
      runglass flush --timeout 60
    """
    from runglass.reporters.outbox import Outbox
    from runglass.reporters.status import statuses
    from runglass.team.upload import destinations

    if math.isnan(timeout):
        raise click.BadParameter("nan is not a number of seconds.", param_hint="--timeout")
    started = time.monotonic()
    queued = _take_in(timeout / 2)
    left = max(timeout - (time.monotonic() - started), timeout / 2)  # A first import can take all the time.
    with opened(catch_up=False) as it:
        with Outbox(it.home, partial(destinations, it.home)) as outbox:
            done = outbox.flush(left)
        found = [status for status in statuses(it.db, it.config) if status.state != "disabled"]
    for status in found:
        if status.state == "invalid" or (status.waiting and not done):
            waits = f"{words.counted(status.waiting, 'event')} still waiting. " if status.waiting else ""
            click.echo(words.plain(f"{status.name}: {waits}{'' if status.ok else status.error}"), err=True)
    if not queued:
        click.echo("An end is not announced yet: its counts are still settling.", err=True)
    if not (queued and done) or any(status.waiting for status in found if status.state == "invalid"):
        raise SystemExit(1)
    output.say("Nothing is waiting.")
