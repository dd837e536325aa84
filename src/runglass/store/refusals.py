"""The `refusals` table. It knows sessions, projects and titles only by hash.

No transcript says what was forgotten, so refusals have a copy beside the store that outlasts its loss.
"""

from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from runglass import limits
from runglass.errors import UserError
from runglass.facts.refusal import Refusal
from runglass.home import write_atomically
from runglass.store import claims
from runglass.store.database import LOCAL, Database, marks
from runglass.store.keys import key_of

_EVERYTHING = 0
_FOR_EVER = limits.MAX_TIME_MS + 1
# A pause that has not ended. It is told from a refusal without an end by this time.
_PAUSED = _FOR_EVER + 1

Kind = Literal["session", "project", "title"]


class Period(NamedTuple):
    since: int
    until: int
    prompts_only: bool


class Copy(NamedTuple):
    """All that this machine's store refuses."""

    rows: list[tuple[int, int, int, int]]
    claims: list[int]


def _subject(kind: Kind, name: str | None) -> int:
    return key_of(f"{kind} {name}")


def add(db: Database, member: int, refusal: Refusal) -> None:
    subjects = [_subject("session", id) for id in refusal.sessions]
    subjects += [_subject("project", name) for name in refusal.projects]
    _add(db, [(member, s, *refusal.period, int(refusal.prompts_only)) for s in subjects or [_EVERYTHING]])


def add_title(db: Database, member: int, title: str) -> None:
    _add(db, [(member, _subject("title", title), 0, _FOR_EVER, 1)])


def _add(db: Database, rows: list[tuple[int, int, int, int, int]]) -> None:
    """Each replaces those that it covers."""
    db.run_many(
        "DELETE FROM refusals WHERE member = ? AND subject = ? AND since >= ? AND until <= ?"
        " AND prompts_only >= ?",
        rows,
    )
    db.run_many("INSERT INTO refusals VALUES (?, ?, ?, ?, ?)", rows)


def periods(db: Database, member: int, session_id: str, project: str | None) -> list[Period]:
    """All that hold for a session."""
    return _periods(db, member, _EVERYTHING, _subject("session", session_id), _subject("project", project))


def naming(db: Database, member: int, kind: Kind, name: str) -> list[Period]:
    return _periods(db, member, _subject(kind, name))


def general(db: Database, member: int) -> list[Period]:
    """Those that name nothing: pauses, forgotten days and retention."""
    return _periods(db, member, _EVERYTHING)


def _periods(db: Database, member: int, *subjects: int) -> list[Period]:
    rows = db.rows(
        "SELECT since, until, prompts_only FROM refusals"
        f" WHERE member = ? AND subject IN ({marks(subjects)})",
        (member, *subjects),
    )
    return [Period(since, until, bool(prompts_only)) for since, until, prompts_only in rows]


def pause(db: Database, member: int, now: int) -> bool:
    """False if it is paused already."""
    if db.rows("SELECT 1 FROM refusals WHERE member = ? AND until = ?", (member, _PAUSED)):
        return False
    db.run("INSERT INTO refusals VALUES (?, ?, ?, ?, 0)", (member, _EVERYTHING, now, _PAUSED))
    return True


def resume(db: Database, member: int, now: int) -> bool:
    return db.run("UPDATE refusals SET until = ? WHERE member = ? AND until = ?", (now, member, _PAUSED)) > 0


def copy_of(db: Database) -> Copy:
    rows = db.rows("SELECT subject, since, until, prompts_only FROM refusals WHERE member = ?", (LOCAL,))
    keys = db.rows("SELECT key FROM claims WHERE member = ? AND session = ?", (LOCAL, claims.FORGOTTEN))
    return Copy(rows, [key for (key,) in keys])


def take_over(db: Database, copy: Copy, resumed_at: int = _PAUSED) -> None:
    """Adds another store's refusals. A pause that had not ended there ends at `resumed_at`."""
    rows = {(s, since, resumed_at if until == _PAUSED else until, p) for s, since, until, p in copy.rows}
    new = rows - set(copy_of(db).rows)
    db.run_many("INSERT INTO refusals VALUES (?, ?, ?, ?, ?)", [(LOCAL, *row) for row in new])
    claims.put(db, LOCAL, dict.fromkeys(copy.claims, claims.Claim(claims.FORGOTTEN, 0, 0)))


def file_beside(store: Path) -> Path:
    return store.with_suffix(".refusals")


def save_beside(db: Database, store: Path) -> None:
    """Called before the transaction ends, so that the copy never has less than the store."""
    write_atomically(file_beside(store), msgspec.json.encode(copy_of(db)))


def load_beside(db: Database, store: Path) -> None:
    path = file_beside(store)
    try:
        take_over(db, msgspec.json.decode(path.read_bytes(), type=Copy))
    except FileNotFoundError:
        return
    except (msgspec.DecodeError, UnicodeDecodeError, OverflowError) as error:
        raise UserError(
            f"{path} is damaged. It lists what was forgotten or paused. Delete it to go on: all that the"
            " agents' transcripts still hold is then read again."
        ) from error
