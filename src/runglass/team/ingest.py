"""Commits a member's batch. Whose it is comes from the token alone: a record cannot name a member."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from runglass.errors import shielded, trace
from runglass.facts.events import Event
from runglass.facts.merge import merge
from runglass.facts.model import Facts, Request, Session, ToolCall
from runglass.ledger.record import record
from runglass.pricing.watching import Terms
from runglass.store import heard, members, tokens
from runglass.store.database import Database
from runglass.store.pool import Pool, Unavailable
from runglass.store.tokens import Token
from runglass.team import bounds
from runglass.team.batch import Batch
from runglass.team.environment import log
from runglass.team.erasure import erase
from runglass.team.repricing import note_writer
from runglass.team.wire import Receipt, Record, Rejection


class Revoked(Exception):
    """The token was revoked while its batch was on the way."""


def ingest(pool: Pool, token: Token, batch: Batch, terms: Terms, now: int) -> Receipt:
    rejected = {rejection.line: rejection for rejection in batch.rejected}
    if _commit(pool, token, [each for _, each in batch.records], terms, now):
        _prove_sound(pool, token.member, terms, now)
        # One record trips the ledger. Sent again it would do so again, and hold up all that follows it.
        for line, each in batch.records:
            if reason := _commit(pool, token, [each], terms, now):
                rejected[line] = Rejection(line, reason)
    if rejected:
        with pool.connection() as db:
            members.count_rejected(db, token.member, len(rejected))
    accepted = sum(line not in rejected for line, _ in batch.records)
    return Receipt(accepted, [rejected[line] for line in sorted(rejected)])


class _Undo(Exception):
    pass


def _prove_sound(pool: Pool, member: int, terms: Terms, now: int) -> None:
    """Raises if even a plain record fails. Then the fault is the server's, and no record may be given up."""
    facts = Facts(Session("runglass", "probe", now), [Event("probe", now, "prompt")])
    facts.tools, facts.requests = [ToolCall("probe", now, "probe")], [Request("probe", now, "probe", 1)]
    with suppress(_Undo, bounds.Excess), pool.connection() as db, db.transaction(member):
        _apply(db, member, [Record(facts)], terms, now)
        raise _Undo


def _commit(pool: Pool, token: Token, records: list[Record], terms: Terms, now: int) -> str | None:
    """Why the records cannot be stored, if so. A fault that would pass is raised, so that they come again."""
    passing: Exception | None = None
    with shielded(lambda error: log.error("A record cannot be stored: %s", trace(error))):
        try:
            with pool.connection() as db, db.transaction(token.member), bounds.overflow_as_excess():
                if not tokens.use(db, token.id, now):
                    raise Revoked
                note_writer(db, token.member, terms)
                _apply(db, token.member, records, terms, now)
            return None
        except bounds.Excess as excess:
            log.error("An upload of member %d is refused: %s.", token.member, excess)
            return str(excess)
        except (Unavailable, Revoked, MemoryError) as error:
            passing = error
    if passing:
        raise passing
    return "the server cannot store it"


def _apply(db: Database, member: int, records: Iterable[Record], terms: Terms, now: int) -> None:
    by_session: dict[tuple[str, str], list[Facts]] = {}
    alive: set[tuple[str, str]] = set()
    for each in records:
        if facts := each.facts:
            # A process id means nothing here, whatever a client sends.
            facts.session = replace(facts.session, client=None, matches=())
            by_session.setdefault((facts.session.agent, facts.session.id), []).append(facts)
        elif wish := each.forget:
            # Refusals hold for later facts too, so their order within a batch does not matter.
            erase(db, member, wish.refusal, terms)
        alive.update(each.alive or ())
    for bundles in by_session.values():
        for session in record(db, member, merge(bundles), terms.prices):
            bounds.check(db, member, session)
    heard.note(db, member, alive | by_session.keys(), now)
