"""Takes the spool into the store, each record exactly once.

The live file is renamed, read in batches and deleted. How far it has been read is stored in the same
transaction as each batch's facts, so a crash at any point repeats nothing and loses nothing.
"""

import os
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import msgspec

from runglass import limits
from runglass.agents import protocol
from runglass.agents.sightings import Record, observed
from runglass.capture import spool
from runglass.capture.policy import Policy
from runglass.errors import shielded
from runglass.facts.base import Time
from runglass.facts.merge import merge
from runglass.facts.model import Observed, PlanLimit
from runglass.store import settings

if TYPE_CHECKING:
    from runglass.collector.intake import Intake

_POSITION = "spool position"
DAMAGED = "damaged spool records"

_Text = Annotated[str, msgspec.Meta(pattern=r"\A[^\0]*\Z")]


class _Named(msgspec.Struct):
    session_id: _Text
    hook_event_name: _Text


class _Envelope(msgspec.Struct):
    """What is relied on after a record has been accepted, when a fault in it would hold up all others."""

    id: _Text
    time: Time
    agent: str
    event: _Named
    folder: _Text | None = None
    transcript: _Text | None = None
    reporters: list[str] | None = None
    raw: str | None = None


def drain(intake: "Intake") -> int:
    """Returns how many records were taken. The caller holds the intake's lock, and no transaction."""
    folder, names = intake.home.spool, spool.waiting(intake.home.spool)
    taken = sum(_take_file(intake, folder / name) for name in names if name != spool.LIVE)
    if spool.LIVE in names:
        taken += _take_file(
            intake, (folder / spool.LIVE).rename(folder / f"{os.urandom(8).hex()}{spool.TAKEN}")
        )
    return taken


def _take_file(intake: "Intake", path: Path) -> int:
    os.close(spool.open_locked(str(path)))  # Waits for a writer that opened it under its old name.
    name, _, position = (settings.get(intake.db, _POSITION) or "").partition(" ")
    taken = 0
    with path.open("rb") as file:
        file.seek(int(position) if name == path.name else 0)
        while lines := _next_lines(file):
            with intake.db.transaction():
                taken += _take_batch(intake, [line for line in lines if not line.isspace()])
                settings.put(intake.db, _POSITION, f"{path.name} {file.tell()}")
    path.unlink()
    return taken


def _next_lines(file: BinaryIO) -> list[bytes]:
    """A line that is longer than any record comes in pieces, each of which counts as damaged."""
    lines, size = [], 0
    while size < limits.DRAIN_BATCH_BYTES and (line := file.readline(limits.MAX_RECORD_BYTES)):
        lines.append(line)
        size += len(line)
    return lines


def _take_batch(intake: "Intake", lines: list[bytes]) -> int:
    """A session's records are taken together, so a backlog derives each of its runs once."""
    records: list[tuple[Record, tuple[str | None, ...]]] = []
    sightings: dict[tuple[str | None, ...], list[Observed]] = defaultdict(list)
    plan_limits: list[PlanLimit] = []
    sound = 0
    for line in lines:
        with shielded():
            record = msgspec.json.decode(line)
            if "limits" in record:
                plan_limits += msgspec.convert(record["limits"], list[PlanLimit])
            else:
                msgspec.convert(record, _Envelope)
                _hold_to(intake.policy, record["event"])
                # An event that makes no fact still goes to reporters, unless its session is refused.
                seen = protocol.hooks(record["agent"]).observe(record) or observed(record)
                place = (record["agent"], seen.facts.session.id, seen.folder)
                sightings[place].append(seen)
                records.append((record, place))
            sound += 1
    stored = {place: intake.take(_together(seen)) for place, seen in sightings.items()}
    kept = [(record, session) for record, place in records if (session := stored[place])]
    for agent, transcript in {(record["agent"], record.get("transcript")) for record, _ in kept}:
        if transcript:
            intake.follow(agent, transcript)
    if intake.config.reporters:
        from runglass.reporters.notices import publish_hook

        for record, session in kept:
            publish_hook(intake.db, intake.config, record, session, intake.home)
    intake.note_limits(plan_limits)
    if damaged := len(lines) - sound:
        settings.count(intake.db, DAMAGED, damaged)
    return sound


def _together(sightings: list[Observed]) -> Observed:
    facts = merge([seen.facts for seen in sightings])
    return Observed(facts, sightings[0].folder, [limit for seen in sightings for limit in seen.limits])


def _hold_to(policy: Policy, event: Record) -> None:
    """The user may have chosen to keep less while the record waited."""
    if not policy.prompts:
        event.pop("prompt", None)
    if policy.minimal:
        for use in event.get("tool_call", {}).get("files", ()):
            if not use["path"].startswith("#"):
                use["path"] = policy.hashed(use["path"])
