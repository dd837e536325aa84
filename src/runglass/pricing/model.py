"""What a price is. The shipped table, a downloaded one and `[prices]` in the config all take this form."""

from datetime import date
from decimal import Decimal

from msgspec import Struct

from runglass import limits
from runglass.facts.base import Count
from runglass.facts.model import BUCKETS


def _check(name: str, value: Decimal | None, most: int) -> None:
    if value is not None and not (value.is_finite() and 0 <= value <= most):
        raise ValueError(f"`{name}` must be between 0 and {most:,}")


class Rates(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Dollars for a million tokens."""

    input: Decimal
    output: Decimal
    cache_read: Decimal | None = None
    cache_write_5m: Decimal | None = None
    cache_write_1h: Decimal | None = None

    def __post_init__(self) -> None:
        for bucket in BUCKETS:
            _check(bucket, getattr(self, bucket), limits.MAX_PRICE_USD)

    def by_bucket(self) -> tuple[Decimal, ...]:
        """In the order of `BUCKETS`. A vendor without a price for its cache bills those tokens as input."""
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input if self.cache_write_5m is None else self.cache_write_5m
        return (
            self.input,
            self.output,
            read,
            write,
            write if self.cache_write_1h is None else self.cache_write_1h,
        )


class Tier(Rates, kw_only=True):
    above: Count  # With more input and cached tokens than this, these rates price the whole request.


class Tiered(Rates, kw_only=True):
    tiers: list[Tier] = []


class Price(Tiered, kw_only=True):
    """A model's price from one day (UTC) until that of its next price."""

    since: date | None = None
    web_search: Decimal | None = None  # Dollars for one search.
    fast: Decimal | Tiered | None = None  # A factor on the token rates, or rates of its own.
    regional: Decimal | None = None  # The factor on the token rates where inference is pinned to a region.
    context_window: Count | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _check("web_search", self.web_search, limits.MAX_PRICE_USD)
        _check("regional", self.regional, limits.MAX_PRICE_FACTOR)
        if isinstance(self.fast, Decimal):
            _check("fast", self.fast, limits.MAX_PRICE_FACTOR)

    @property
    def start(self) -> date:
        return self.since or date.min

    @property
    def fast_factor(self) -> Decimal | None:
        """Where fast mode has rates of its own, the factor on the output rate."""
        if isinstance(self.fast, Tiered):
            return self.fast.output / self.output if self.output else None
        return self.fast


class PriceList(Struct, omit_defaults=True):
    source: str
    as_of: date
    models: dict[str, list[Price]]  # Each model's prices, oldest first.
    names: dict[str, str] = {}  # Other exact names of those models.

    def under(self, newer: "PriceList") -> "PriceList":
        """A model that the newer list has dropped keeps its price: history still holds it."""
        names = {name: key for name, key in self.names.items() if name not in newer.models} | newer.names
        models = {key: prices for key, prices in self.models.items() if key not in newer.names} | newer.models
        return PriceList(
            newer.source, newer.as_of, models, {n: names.get(key, key) for n, key in names.items()}
        )
