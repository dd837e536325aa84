"""Ties the config's entries, which need no name, to their cursors across edits of the config."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from runglass import limits
from runglass.config import Config
from runglass.reporters.entries import Configured, configured
from runglass.reporters.protocol import USAGE
from runglass.store import outbox, reporters
from runglass.store.database import Database
from runglass.store.log import FACTS
from runglass.store.reporters import Known

Either = Configured | Known


class Enrolled(NamedTuple):
    entry: Configured
    known: Known

    @property
    def kinds(self) -> tuple[str, ...]:
        name = self.known.destination
        return (name, name + outbox.RAW, *([FACTS] if self.entry.wants(USAGE) else []))


def family(mark: str) -> str:
    return mark.partition(".")[0]


def _grouped(items: Sequence[Either], key: Callable[[Either], Hashable]) -> dict[Hashable, list[int]]:
    groups: dict[Hashable, list[int]] = {}
    for index, item in enumerate(items):
        groups.setdefault(key(item), []).append(index)
    return groups


# The ways to recognise an entry, surest first, each with whether it is beyond doubt: unchanged, moved,
# renamed, the only one of its name or `use` that was edited, and edited in place.
_CLUES: tuple[tuple[Callable[[Either], Hashable], bool], ...] = (
    (lambda item: (item.mark, item.position), True),
    (lambda item: item.mark, True),
    (lambda item: item.mark.partition(".")[2], True),
    (lambda item: family(item.mark), False),
    (lambda item: (family(item.mark), item.position), False),
)


def recognise(entries: Sequence[Configured], rows: Sequence[Known]) -> dict[int, Known]:
    """The row of each entry that has one, by the entry's position."""
    found: dict[int, Known] = {}
    for key, sure in _CLUES:
        new = [entry for entry in entries if entry.position not in found]
        if not new:
            break
        taken = set(found.values())
        # What was removed comes back only as it was: its backlog is not for another address.
        old = [row for row in rows if row not in taken and (sure or row.removed_at is None)]
        before = _grouped(old, key)
        for value, indexes in _grouped(new, key).items():
            candidates = before.get(value, [])
            if sure or len(indexes) == len(candidates) == 1:
                found |= {new[a].position: old[b] for a, b in zip(indexes, candidates, strict=False)}
    return found


def enrol(db: Database, config: Config, now: int) -> list[Enrolled]:
    """Gives every entry a cursor, and notes those that left. It writes only if the config changed."""
    entries = configured(config.reporters)[: limits.MAX_REPORTERS]
    present = sorted((row for row in reporters.known(db) if row.removed_at is None), key=lambda r: r.position)
    if [(row.mark, row.position) for row in present] == [(entry.mark, entry.position) for entry in entries]:
        return [Enrolled(*pair) for pair in zip(entries, present, strict=True)]
    with db.transaction():
        rows = reporters.known(db)
        found = recognise(entries, rows)
        for row in rows:
            if row.removed_at is None and row not in found.values():
                reporters.save(db, row._replace(removed_at=now))
        return [_enrol(db, entry, found.get(entry.position), now) for entry in entries]


def _enrol(db: Database, entry: Configured, before: Known | None, now: int) -> Enrolled:
    if before is None:
        row = reporters.add(db, entry.mark, entry.position, now)
    else:
        row = reporters.save(db, before._replace(mark=entry.mark, position=entry.position, removed_at=None))
    enrolled = Enrolled(entry, row)
    if before is None or before.mark != row.mark:
        outbox.begin(db, row.destination, enrolled.kinds)
    return enrolled


def dismiss(db: Database, now: int) -> bool:
    """Deletes what waits for reporters that were removed a while ago. Returns whether there were any."""
    with db.transaction():
        gone = [r for r in reporters.known(db) if now - (r.removed_at or now) >= limits.REMOVED_REPORTER_MS]
        for row in gone:
            outbox.drop(db, row.destination)
            reporters.delete(db, row)
    return bool(gone)
