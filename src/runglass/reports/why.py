"""Why it cost that. The causes overlap, so they do not add up to the cost."""

from msgspec import Struct

from runglass import limits
from runglass.pricing.money import dollars
from runglass.reports.filters import Filter
from runglass.reports.runs import RunRow, runs
from runglass.store.database import Database
from runglass.store.rollups import SPEND, sums


class Why(Struct):
    cost_usd: float
    lower_bound: bool
    cache_hit_rate: float | None  # The part of all input that was read from the cache.
    cache_misses: int  # Requests that, after a pause, paid again for a context that had been cached.
    cache_miss_usd: float  # What those would have saved with the cache still warm.
    context_growth_usd: float  # Reading back what each conversation had added since its start.
    subagents_usd: float
    compaction_usd: float
    side_calls_usd: float
    dearest_runs: list[RunRow]


_MEASURES = (
    *("cost", "unpriced + partial", "cache_read", "input + cache_read + cache_write_5m + cache_write_1h"),
    *("misses", "miss_cost", "growth_cost", "subagent_cost", "compaction_cost", "side_cost"),
)


def why(db: Database, chosen: Filter, now: int, dearest: int = limits.DEAREST_RUNS) -> Why:
    [row] = sums(db, SPEND, chosen, (), _MEASURES) or [(0,) * (2 + len(_MEASURES))]
    _, _, cost, doubtful, read, context, misses, missed, growth, subagents, compaction, side = row
    return Why(
        cost_usd=dollars(cost),
        lower_bound=doubtful > 0,
        cache_hit_rate=read / context if context else None,
        cache_misses=misses,
        cache_miss_usd=dollars(missed),
        context_growth_usd=dollars(growth),
        subagents_usd=dollars(subagents),
        compaction_usd=dollars(compaction),
        side_calls_usd=dollars(side),
        dearest_runs=[run for run in runs(db, chosen, now, dearest, "dearest") if run.cost_usd],
    )
