"""Reads changed transcripts into the store."""

import logging
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import nullcontext

from runglass import limits
from runglass.collector.intake import Intake
from runglass.collector.pieces import Cutter, Job, Piece
from runglass.collector.reader import session_in
from runglass.collector.search import Found
from runglass.ledger.prepared import record_prepared
from runglass.store import settings, transcripts
from runglass.store.database import LOCAL

BAD_LINES = "bad transcript lines"

# Told how many bytes have been read, and how many there are.
Progress = Callable[[int, int], None]


def _size(job: Job) -> int:
    return sum(max(found.size - (before.position if before else 0), 0) for found, before in job)


def import_files(intake: Intake, files: list[Found], progress: Progress | None = None) -> int:
    """Returns how many could not be read. The caller holds the intake's lock, and no transaction."""
    by_session: dict[tuple[str, str], Job] = defaultdict(list)
    for found in sorted(files):
        session = found.session or session_in(found, intake.policy)
        by_session[found.agent, session].append((found, transcripts.bookmark(intake.db, found.key)))
    jobs = sorted(by_session.values(), key=_size, reverse=True)
    total = sum(map(_size, jobs))
    with transcripts.roomy(intake.db) if total >= limits.PARALLEL_IMPORT_BYTES else nullcontext():
        return _store_all(intake, _pieces(intake, jobs, total), total, progress) if jobs else 0


def _store_all(intake: Intake, pieces: Iterator[Piece], total: int, progress: Progress | None) -> int:
    done = unread = 0
    piece = next(pieces, None)
    while piece:
        commit_at = time.monotonic() + limits.IMPORT_COMMIT_S
        with intake.db.transaction():
            while piece and time.monotonic() < commit_at:
                _store(intake, piece)
                done, unread = done + piece.size, unread + piece.unreadable + len(piece.faults)
                if progress:
                    progress(min(done, total), total)
                piece = next(pieces, None)
    return unread


def _pieces(intake: Intake, jobs: list[Job], total: int) -> Iterator[Piece]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count = min(cores, len(jobs), limits.MAX_IMPORT_WORKERS)
    if count < 2 or total < limits.PARALLEL_IMPORT_BYTES:
        return Cutter(intake.home, intake.config, intake.prices).pieces(jobs)
    from runglass.collector.workers import pieces

    shares: list[list[Job]] = [[] for _ in range(count)]
    loads = [0] * count
    for job in jobs:
        lightest = loads.index(min(loads))
        shares[lightest].append(job)
        loads[lightest] += _size(job)
    return pieces(intake.home, intake.config, shares)


def _store(intake: Intake, piece: Piece) -> None:
    for refusal in piece.refusals:
        intake.refuse(refusal)
    for ready in piece.prepared:
        if intake.may_keep(ready.session):
            intake.changed |= record_prepared(intake.db, LOCAL, ready, intake.prices)
    for facts in piece.facts:
        if intake.may_keep(facts.session):
            intake.record(facts)
    intake.note_limits(piece.limits)
    transcripts.save(intake.db, piece.bookmarks)
    if piece.bad_lines:
        settings.count(intake.db, BAD_LINES, piece.bad_lines)
    for fault in piece.faults:
        logging.getLogger("runglass").error("A transcript could not be read: %s", fault)
