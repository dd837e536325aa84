"""What `setup` and `remove` would do to one settings file, and doing it."""

import contextlib
import os
import re
import time
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from runglass import limits
from runglass.agents import AGENTS, protocol
from runglass.agents.claude_code import options
from runglass.agents.protocol import Scope
from runglass.capture.choices import raw_events
from runglass.capture.policy import digest
from runglass.config import Config
from runglass.errors import UserError
from runglass.home import write_atomically
from runglass.install import entries, git, launcher, places
from runglass.install.document import Document
from runglass.install.entries import Json
from runglass.install.places import Place


class Change(NamedTuple):
    place: Place
    document: Document
    value: Json
    removal: bool = False

    @property
    def changes_file(self) -> bool:
        return bool(self.value != self.document.value)


def file_of(agent: str, scope: Scope, project: Path) -> Path:
    settings = protocol.settings(agent)
    file, own = settings.file(scope, project), settings.file("global", project)
    if file is None:
        raise UserError(
            f"{AGENTS[agent][1]} has no personal settings for one project. Use `--scope global`, or"
            " `--scope project` for the file that the team shares."
        )
    if scope != "global" and own and file.resolve() == own.resolve():
        raise UserError(f"{file} is the global settings file. Name a project with `--project DIR`.")
    return file.absolute()


def read(agent: str, file: Path) -> Document:
    document = Document(file, protocol.settings(agent).COMMENTS)
    if problem := entries.misshapen(document.value):
        raise document.refusal(problem)
    return document


def _place(agent: str, scope: Scope, document: Document) -> Place:
    """A memory of a file that no longer has our hooks is stale. Without one, nothing counts as the user's."""
    file = document.path
    if entries.our_events(document.value):
        return places.recall(file) or Place(agent, scope, str(file), list(protocol.settings(agent).REQUIRED))
    known = places.recall(file)
    had = entries.keys_of(document.value)
    # Another scope's `setup` may have made the folder.
    beside = [place for place in places.remembered() if Path(place.file).parent == file.parent]
    had_folder = file.parent.exists() and all(place.had_folder for place in beside)
    return Place(agent, scope, known.file if known else str(file), had, file.exists(), had_folder)


def installing(agent: str, scope: Scope, file: Path, config: Config) -> Change:
    settings, document = protocol.settings(agent), read(agent, file)
    wanted = settings.entries(launcher.hook_command(agent), scope, raw_events(config.reporters))
    for event in wanted:
        if not isinstance(document.value.get("hooks", {}).get(event, []), list):
            raise document.refusal(f'"hooks.{event}" must be a list')
    place = _place(agent, scope, document)
    return Change(place, document, entries.with_hooks(settings.REQUIRED | document.value, wanted, place.had))


def noting(change: Change, table: str) -> Change:
    """Notes anew how a table stands, before we first touch it. That can be long after the first `setup`."""
    others = [key for key in change.place.had if key.partition(".")[0] != table]
    now = [key for key in entries.keys_of(change.document.value) if key.partition(".")[0] == table]
    return change._replace(place=replace(change.place, had=others + now))


def removing(agent: str, scope: Scope, file: Path) -> Change:
    document = read(agent, file)
    place = places.recall(file) or _place(agent, scope, document)
    value = (
        entries.with_hooks(document.value, {}, place.had)
        if entries.our_events(document.value)
        else document.value
    )
    inherited = scope == "local" and "statusLine" not in place.had
    value = options.without_status_line(value, launcher.STATUS_LINE, place.had, inherited)
    value = options.without_exporter(value, place.had)
    if "hooks" not in value:
        ours = protocol.settings(agent).REQUIRED.keys() - place.had
        value = {key: each for key, each in value.items() if key not in ours}
    return Change(place, document, value, removal=True)


def apply(change: Change) -> Path | None:
    """Returns the backup, if there was anything to back up."""
    place, file = change.place, change.document.path
    if Document(file, comments=True).original != change.document.original:
        raise UserError(f"{file} has changed in the meantime. Run the command again.")
    if change.changes_file and file.exists() and not os.access(file, os.W_OK):
        raise UserError(f"{file} is read-only. Make it writable and try again.")
    if not change.removal:
        if place.scope == "local" and git.needs_ignoring(file):
            git.set_ignored(file, True)
            place = replace(place, ignored_by_us=True)
        places.remember(place)
    backup = _write(change) if change.changes_file else None
    if change.removal:
        if place.ignored_by_us:
            git.set_ignored(file, False)
        places.forget(place)
    return backup


def _write(change: Change) -> Path | None:
    place, file = change.place, change.document.path
    text = change.document.with_value(change.value)
    backup = _back_up(change.document) if file.exists() else None
    if change.removal and not place.had_file and re.fullmatch(r"\s*\{\s*\}\s*", text):
        file.resolve().unlink()
        if not place.had_folder:
            with contextlib.suppress(OSError):  # It holds other things by now.
                file.parent.rmdir()
    else:
        write_atomically(file, text.encode(), 0o644 if place.scope == "project" else 0o600)
    return backup


def _back_up(document: Document) -> Path:
    """Settings can hold credentials, so the copy is private and lies in no repository."""
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{digest(f'{document.path}{document.original}', b'')[:6]}"
    backup = launcher.folder() / "backups" / f"{name}-{document.path.name}"
    launcher.folder().mkdir(mode=0o700, exist_ok=True)
    write_atomically(backup, document.original.encode())
    return backup


def mentions_us(file: Path) -> bool:
    """Tells without parsing, so that a broken file that we never touched stops nothing."""
    if not file.is_file():
        return False
    with file.open("rb") as source:
        return b"runglass" in source.read(limits.MAX_SETTINGS_BYTES)
