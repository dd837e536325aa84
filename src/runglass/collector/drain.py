"""Takes the spool into the store, each record exactly once.

The live file is renamed, read in batches and deleted. How far it has been read is stored in the same
transaction as each batch's facts, so a crash at any point repeats nothing and loses nothing.
"""

import json
import os
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from runglass import limits
from runglass.agents import protocol
from runglass.agents.sightings import Record, observed
from runglass.capture import spool
from runglass.capture.policy import Policy
from runglass.errors import shielded
from runglass.facts.merge import merge
from runglass.facts.model import Observed, PlanLimit
from runglass.store import settings
from runglass.store.database import LOCAL

if TYPE_CHECKING:
    from runglass.collector.intake import Intake

_POSITION = "spool position"
DAMAGED = "damaged spool records"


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
        while lines := file.readlines(limits.DRAIN_BATCH_BYTES):
            with intake.db.transaction():
                taken += _take_batch(intake, [line for line in lines if not line.isspace()])
                settings.put(intake.db, _POSITION, f"{path.name} {file.tell()}")
    path.unlink()
    return taken


def _take_batch(intake: "Intake", lines: list[bytes]) -> int:
    """A session's records are taken together, so a backlog derives each of its runs once."""
    records: list[tuple[Record, tuple[str | None, ...]]] = []
    sightings: dict[tuple[str | None, ...], list[Observed]] = defaultdict(list)
    plan_limits: list[PlanLimit] = []
    damaged: list[Exception] = []
    for line in lines:
        with shielded(damaged.append):
            record = json.loads(line)
            if "limits" in record:
                plan_limits += msgspec.convert(record["limits"], list[PlanLimit])
            else:
                _hold_to(intake.policy, record["event"])
                # An event that makes no fact still goes to reporters, unless its session is refused.
                seen = protocol.hooks(record["agent"]).observe(record) or observed(record)
                place = (record["agent"], seen.facts.session.id, seen.folder)
                sightings[place].append(seen)
                records.append((record, place))
    stored = {place: intake.take(_together(seen)) for place, seen in sightings.items()}
    kept = [(record, session) for record, place in records if (session := stored[place])]
    for agent, transcript in {(record["agent"], record.get("transcript")) for record, _ in kept}:
        if transcript:
            intake.follow(agent, transcript)
    if intake.config.reporters:
        from runglass.reporters.notices import publish_hook

        for record, session in kept:
            publish_hook(intake.db, intake.config, record, session, intake.home)
    if plan_limits:
        from runglass.store.plan_limits import save

        save(intake.db, LOCAL, plan_limits)
    if damaged:
        settings.count(intake.db, DAMAGED, len(damaged))
    return len(lines) - len(damaged)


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
