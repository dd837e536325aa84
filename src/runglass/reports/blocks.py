"""Five-hour blocks, as subscriptions count them, and how fast each one burnt."""

from runglass import clock, limits
from runglass.reports.amounts import Tally, UsageRow, tallies
from runglass.reports.filters import Filter, local
from runglass.store.database import Database
from runglass.store.lookups import HOUR_MS, busy_hours


class Block(UsageRow):
    """Its key is its start in the report's time zone, as 2027-01-04 15:00."""

    started_at: str
    ends_at: str
    active: bool
    # From its first request to its last. None where that is too short to tell a pace.
    usd_per_hour: float | None = None
    tokens_per_minute: float | None = None
    projected_usd: float | None = None  # What an active block comes to, if that pace holds from now on.


def blocks(db: Database, chosen: Filter, now: int) -> tuple[list[Block], Tally]:
    """A block starts at the full hour of the first request that no earlier block holds."""
    found: list[tuple[int, int, int]] = []  # Start, first request, last request.
    for first, last in busy_hours(db, chosen):
        if found and first < found[-1][0] + limits.BLOCK_MS:
            found[-1] = (*found[-1][:2], last)
        else:
            found.append((first - first % HOUR_MS, first, last))
    since, until = chosen.period
    periods = [(max(start, since), min(start + limits.BLOCK_MS, until)) for start, _, _ in found]
    summed = tallies(db, chosen, (), periods)
    listed = []
    for (n,) in sorted(summed):
        start, first, last = found[n]
        end = start + limits.BLOCK_MS
        key = f"{local(start, chosen.zone):%Y-%m-%d %H:%M}"
        block = Block(key, clock.iso(start), clock.iso(end), start <= now < end, **summed[n,].fields())
        if last - first >= limits.MIN_BURN_MS:
            block.tokens_per_minute = block.tokens * 60_000 / (last - first)
            if block.known_cost is not None:
                block.usd_per_hour = block.cost_usd * HOUR_MS / (last - first)
                if block.active:
                    block.projected_usd = block.cost_usd + block.usd_per_hour * (end - now) / HOUR_MS
        listed.append(block)
    return listed, Tally(summed.values())
