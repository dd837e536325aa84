"""What is left of facts once the user's refusals are applied."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from runglass import limits
from runglass.facts.events import Event
from runglass.facts.merge import select
from runglass.facts.model import Facts, Total
from runglass.store.refusals import Period


def covered(periods: Sequence[Period], at: int) -> bool:
    return any(since <= at < until for since, until, _ in periods)


def allowed(facts: Facts, periods: Sequence[Period], began_at: int) -> Facts:
    """`began_at` is the session's start."""
    whole = [period for period in periods if not period.prompts_only]

    def keep(fact: Any) -> bool:
        if not isinstance(fact, Total):
            return not covered(whole, fact.at)
        # A total would bring the tokens of a refused period back, as side calls.
        first, last = min(fact.since or began_at, began_at), fact.at + limits.WITNESS_SKEW_MS
        return not any(since <= last and first < until for since, until, _ in whole)

    kept = select(facts, keep)
    kept.events = [_wordless(event) if covered(periods, event.at) else event for event in kept.events]
    # Nothing says which of a session's prompts its title was made from.
    if facts.session.title and any(
        began_at < until and since <= facts.horizon for since, until, _ in periods
    ):
        kept.session = replace(facts.session, title=None)
    return kept


def _wordless(event: Event) -> Event:
    return replace(event, prompt=replace(event.prompt, text="")) if event.prompt else event
