"""What is left of facts once the user's refusals are applied."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from runglass import limits
from runglass.facts.events import Event
from runglass.facts.merge import select
from runglass.facts.model import Facts, PlanLimit, Total
from runglass.store import refusals, sessions
from runglass.store.database import Database
from runglass.store.refusals import Period


def of_facts(periods: Sequence[Period]) -> list[Period]:
    """Those that refuse whole facts, not only the text of prompts."""
    return [period for period in periods if not period.prompts_only]


def covered(periods: Sequence[Period], at: int) -> bool:
    return any(since <= at < until for since, until, _ in periods)


def allowed(facts: Facts, periods: Sequence[Period], began_at: int) -> Facts:
    """`began_at` is the session's start."""
    whole = of_facts(periods)

    def keep(fact: Any) -> bool:
        return not (_counts(fact, whole, began_at) if isinstance(fact, Total) else covered(whole, fact.at))

    kept = select(facts, keep)
    kept.events = [_wordless(event) if covered(periods, event.at) else event for event in kept.events]
    # Nothing says which of a session's prompts its title was made from.
    if facts.session.title and any(
        began_at < until and since <= facts.horizon for since, until, _ in periods
    ):
        kept.session = replace(facts.session, title=None)
    return kept


def disowned(db: Database, member: int, facts: Facts) -> Facts:
    """Without what a fork has of a forgotten session: its title, its tokens in a total, and its id."""
    session, totals = facts.session, facts.totals
    if session.title and refusals.naming(db, member, "title", session.title):
        session = replace(session, title=None)
    if session.parent:
        whole = of_facts(refusals.naming(db, member, "session", session.parent))
        totals = [total for total in totals if not _counts(total, whole, session.at)]
        if whole and not sessions.find(db, member, session.agent, session.parent):
            session, totals = replace(session, parent=""), []
    return replace(facts, session=session, totals=totals)


def allowed_readings(db: Database, member: int, readings: list[PlanLimit]) -> list[PlanLimit]:
    whole = of_facts(refusals.general(db, member))
    return [reading for reading in readings if not covered(whole, reading.at)]


def _counts(total: Total, periods: Sequence[Period], began_at: int) -> bool:
    """Whether it would bring the tokens of one of the periods back, as side calls."""
    first, last = min(total.since or began_at, began_at), total.at + limits.WITNESS_SKEW_MS
    return any(since <= last and first < until for since, until, _ in periods)


def _wordless(event: Event) -> Event:
    return replace(event, prompt=replace(event.prompt, text="")) if event.prompt else event
