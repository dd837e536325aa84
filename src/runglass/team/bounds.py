"""Bounds what one member adds to the team's sums, which have 64 bits and which every page needs."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from runglass import limits
from runglass.pricing.money import units
from runglass.store import volume
from runglass.store.database import Database

# The most that each member can have gained, as a share of a bound, since this process last summed them.
_gained: defaultdict[int, float] = defaultdict(float)


class Excess(Exception):
    """Its text is for the sender."""


def _share(found: volume.Volume) -> float:
    return max(found.cost / units(limits.MAX_MEMBER_USD), found.counted / limits.MAX_MEMBER_COUNT)


def check(db: Database, member: int, session: int) -> None:
    """Called for a session that has changed, in a transaction of its member that `Excess` undoes."""
    found = volume.of_session(db, session)
    if found.cost > units(limits.MAX_SESSION_USD):
        raise Excess(f"it takes a session past ${limits.MAX_SESSION_USD:,}")
    _gained[member] += _share(found)
    if _gained[member] >= limits.UNSUMMED_SHARE:
        if _share(volume.of_member(db, member)) > 1:
            raise Excess(
                f"it takes the member past ${limits.MAX_MEMBER_USD:,},"
                f" or past {limits.MAX_MEMBER_COUNT:.0e} tokens, milliseconds and lines"
            )
        del _gained[member]


@contextmanager
def overflow_as_excess() -> Iterator[None]:
    """Some numbers are too large to be written, and so to be checked."""
    try:
        yield
    except Exception as error:
        if volume.is_overflow(error):
            raise Excess("its counts are too large to add up") from error
        raise
