"""Puts events in the log, one entry for each reporter that wants them, in the caller's transaction."""

import json
import os
from collections.abc import Mapping
from typing import Any

import msgspec

from runglass import clock
from runglass.config import Config, policy_of
from runglass.home import Home
from runglass.projects import selects
from runglass.reporters.entries import Configured
from runglass.reporters.protocol import Event, name_of
from runglass.reporters.roster import Enrolled, enrol, family
from runglass.store import log, outbox, reporters
from runglass.store.database import Database
from runglass.store.sessions import Stored


def pack(event: Event, raw: object = None) -> bytes:
    # Not msgspec: an agent's JSON can hold half a surrogate pair, or an integer of any size.
    return json.dumps([event, raw], separators=(",", ":")).encode()


def unpack(body: bytes) -> tuple[Event, Any]:
    event, raw = json.loads(body)
    return event, raw


def covers(entry: Configured, stored: Stored | None, config: Config, home: Home | None) -> bool:
    """A reporter that is narrowed to some projects gets nothing that is about all of them."""
    if entry.common.projects is None:
        return True
    policy = policy_of(home or Home.find(), config)
    return stored is not None and selects(entry.common.projects, stored.session, policy)


def envelope(name: str, id: str, at: int, fields: Mapping[str, Any], stored: Stored | None) -> Event:
    event: Event = {"id": id, "time": clock.iso(at), "agent": None, "hook_event_name": name}
    ours = {key: event[key] for key in ("id", "time", "hook_event_name")}
    if stored:
        session = stored.session
        event |= {"agent": session.agent, "session_id": session.id, "project": session.project}
    return {**event, **fields, **ours}


def publish(
    db: Database,
    config: Config,
    name: str,
    fields: Mapping[str, Any],
    stored: Stored | None,
    at: int,
    home: Home | None = None,
) -> None:
    """Announces a derived event, such as `run.finished`, that happened at `at`.

    It gets an `id` of its own, so a run's id goes in `fields` as `run_id`.
    """
    if not config.reporters:
        return
    body = pack(envelope(name, os.urandom(16).hex(), at, msgspec.to_builtins(dict(fields)), stored))
    with db.transaction():
        for entry, known in enrol(db, config, clock.now()):
            if at > known.absent_at and entry.collects(name) and covers(entry, stored, config, home):
                log.append(db, known.destination, stored.id if stored else None, at, body)


def publish_hook(
    db: Database, config: Config, record: Mapping[str, Any], stored: Stored | None, home: Home | None = None
) -> None:
    """Passes on a spool record. Its folder, transcript path and process stay behind."""
    if not config.reporters or not (name := name_of(record["event"])):
        return
    at, session = record["time"], stored.id if stored else None
    event = envelope(name, record["id"], at, {**record["event"], "agent": record["agent"]}, stored)
    with db.transaction():
        for entry, known in _present_at(db, enrol(db, config, clock.now()), record):
            if not (entry.collects(name) and covers(entry, stored, config, home)):
                continue
            kind, body = known.destination, pack(event)
            if entry.common.raw:
                whole = pack(event, record["raw"]) if "raw" in record else None
                if whole and outbox.reserve_raw(db, kind, len(whole)):
                    kind, body = kind + outbox.RAW, whole
            log.append(db, kind, session, at, body)


def _present_at(db: Database, roster: list[Enrolled], record: Mapping[str, Any]) -> list[Enrolled]:
    """Those that were enabled when the hook ran. A record can wait in the spool while the config changes."""
    marks, at = record.get("reporters"), record["time"]
    edited = {family(mark) for mark in set(marks or ()) - {entry.mark for entry, _ in roster}}
    present = []
    for entry, known in roster:
        if marks is None or entry.mark in marks or family(entry.mark) in edited:
            present.append(Enrolled(entry, known))
            # The record waited in the spool, or the clock was set back.
            if at < known.since or at <= known.absent_at:
                earlier = known._replace(since=min(known.since, at), absent_at=min(known.absent_at, at - 1))
                reporters.save(db, earlier)
        elif at > known.absent_at:
            reporters.save(db, known._replace(absent_at=at))
    return present
