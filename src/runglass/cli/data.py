"""`runglass import`, `export`, `backup`, `pause` and `resume`, and the name of `forget`."""

import os
import sys
import time
from contextlib import nullcontext
from pathlib import Path

import click
import msgspec

from runglass import clock
from runglass.agents import AGENTS
from runglass.cli.context import opened, take_in
from runglass.cli.forget import forget
from runglass.cli.options import Asked, report_options
from runglass.cli.output import note, print_json, tell
from runglass.collector import search
from runglass.collector.catch_up import UNREADABLE
from runglass.collector.lock import intake_lock
from runglass.errors import UserError
from runglass.reports.words import counted
from runglass.store import files, refusals, settings
from runglass.store.database import LOCAL

__all__ = ["backup", "export", "forget", "import_", "pause", "resume"]

_KINDS = ("session", "run", "request", "tool_call", "event")


@click.command("import")
@click.argument("folders", nargs=-1, metavar="[FOLDER]...", type=click.Path(exists=True, file_okay=False))
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def import_(folders: tuple[str, ...], as_json: bool) -> None:
    """Read transcripts, by default every agent's.

    A folder can be an agent's own or any part of one. Reading twice changes nothing.

    \b
    Example:
      runglass import ~/old-laptop/.claude ~/old-laptop/.codex
    """
    from runglass.collector.importing import BAD_LINES

    with opened(catch_up=False) as store:
        places = [(agent, folder) for agent in AGENTS for folder in folders]
        places = places or search.usual_folders(store.config)
        bad_before = settings.counts(store.db).get(BAD_LINES, 0)
        changed = take_in(store, places)
        counts = settings.counts(store.db)
    found = len({each.key for each in search.everything_in(places, [])})
    bad, unreadable = max(counts.get(BAD_LINES, 0) - bad_before, 0), counts.get(UNREADABLE, 0)
    if folders and not found and not unreadable:
        raise UserError("No agent's transcripts are there. Name a folder such as ~/.claude or ~/.codex.")
    if as_json:
        print_json(
            {"transcripts": found, "changed": len(changed), "bad_lines": bad, "unreadable": unreadable}
        )
        return
    news = f"{counted(len(changed), 'session')} new or changed" if changed else "nothing new"
    tell(f"Found {counted(found, 'transcript')}: {news}.")
    if bad:
        note(f"Skipped {counted(bad, 'damaged line')}.")
    if unreadable:
        note(f"Files and folders that cannot be read: {unreadable:,}. Check their permissions.")


def _new_file(path: Path) -> Path:
    if os.path.lexists(path):
        raise UserError(f"{path} exists, and is left as it is. Choose another name.")
    if not path.parent.is_dir():
        raise UserError(f"The folder {path.parent} does not exist.")
    return path


@click.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option(
    "--type", "kind", type=click.Choice(_KINDS), help="Only these records. Default: all; in CSV, request."
)
@report_options
def export(file: Path | None, kind: str | None, asked: Asked) -> None:
    """Print all that is kept, as JSON Lines or CSV.

    \b
    Examples:
      runglass export everything.jsonl
      runglass export --csv --type run --since 2027-01
    """
    from runglass.reports.export import COLUMNS, records
    from runglass.reports.spreadsheet import csv_lines

    file = None if file is None or str(file) == "-" else _new_file(file)
    as_csv = asked.as_csv or (file is not None and file.suffix.lower() == ".csv" and not asked.as_json)
    kinds = tuple(each for each in COLUMNS if (kind or ("request" if as_csv else each)) == each)
    with opened() as store:
        chosen = asked.filter(store.db, store.config, store.home)
        found = records(store.db, chosen, kinds, store.prices, clock.now())
        private = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with open(os.open(file, private, 0o600), "wb") if file else nullcontext(sys.stdout.buffer) as out:
            if file:
                files.note_copy(store.db, file)
            if as_csv:
                out.writelines(line.encode() for line in csv_lines([COLUMNS[kinds[0]]]))
                out.writelines(line.encode() for line in csv_lines(each.values() for each in found))
            else:
                out.writelines(msgspec.json.encode(each) + b"\n" for each in found)


@click.command()
@click.argument("file", default=".", type=click.Path(path_type=Path))
@click.option("--restore", is_flag=True, help="Add what FILE holds to the store, which loses nothing by it.")
def backup(file: Path, restore: bool) -> None:
    """Copy the store, also while it is in use.

    Given a folder, the copy is named by the date and time.

    \b
    Examples:
      runglass backup ~/backups
      runglass backup --restore ~/backups/runglass-20270131-120000.db
    """
    if restore:
        _restore(file)
        return
    target = _new_file(file / time.strftime("runglass-%Y%m%d-%H%M%S.db") if file.is_dir() else file)
    with opened() as store:
        files.copy_to(store.db, target)
        files.note_copy(store.db, target)
    tell(f"Wrote {target} ({target.stat().st_size / 1e6:,.1f} MB).")


def _restore(file: Path) -> None:
    from runglass.collector.recovery import restore

    if not file.is_file():
        raise UserError(f"{file} is not a file. Name the backup to restore.")
    with opened() as store:
        done = restore(store.home, store.db, file, store.prices)
        if not file.samefile(store.home.store):
            files.note_copy(store.db, file)
    tell(f"Read {counted(done.sessions, 'session')}; {len(done.changed):,} had something new.")
    if done.unreadable:
        raise UserError(f"{counted(done.unreadable, 'session')} in {file} could not be read.")


def _set_paused(paused: bool) -> bool:
    """Returns whether that is a change. Hooks look at the file; all that is read later meets the refusal."""
    with opened(catch_up=False) as (home, _, db, _):
        mark = home.paused
        # The time is taken before the lock, which an import can hold for long.
        now, marked = clock.now(), mark.exists()
        if paused:
            mark.touch(0o600)
        with intake_lock(home), db.transaction():
            changed = (refusals.pause if paused else refusals.resume)(db, LOCAL, now)
            refusals.save_beside(db, home.store)
        if not paused:
            mark.unlink(missing_ok=True)
    return changed or marked != paused


@click.command()
def pause() -> None:
    """Keep and send nothing of what happens until `resume`.

    A later import leaves that time out too.

    \b
    Example:
      runglass pause; claude; runglass resume
    """
    tell(
        "Paused. Nothing is kept or sent until `runglass resume`." if _set_paused(True) else "Paused already."
    )


@click.command()
def resume() -> None:
    """End a pause.

    \b
    Example:
      runglass resume
    """
    tell("Resumed. What happened during the pause stays out." if _set_paused(False) else "Not paused.")
