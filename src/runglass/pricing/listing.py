"""The prices in force on a day, one row a model, for `runglass prices`."""

from datetime import date

from msgspec import Struct

from runglass.pricing.table import Prices


class Listed(Struct):
    """Dollars for a million tokens, at the standard speed and below any long-context tier."""

    model: str
    input: float
    output: float
    cache_read: float
    cache_write_5m: float
    cache_write_1h: float
    web_search: float | None
    long_context_above: int | None
    fast: float | None  # The factor on the output rate.
    # The factor for pinning inference to a region; 1 where the id does, as its rates hold it.
    regional: float
    since: date | None
    own: bool  # The user's config has a price or an alias under this name.


def _listed(prices: Prices, model: str, day: date) -> Listed | None:
    tariff = prices.tariff(model)
    price = next((p for p in reversed(tariff.prices if tariff else []) if p.start <= day), None)
    if tariff is None or price is None:
        return None
    premium = price.regional or 1
    included, extra = (premium, 1) if tariff.regional else (1, premium)
    fresh, output, read, write_5m, write_1h = (float(rate * included) for rate in price.by_bucket())
    return Listed(
        *(model, fresh, output, read, write_5m, write_1h),
        web_search=None if price.web_search is None else float(price.web_search),
        long_context_above=min((tier.above for tier in price.tiers), default=None),
        fast=None if price.fast_factor is None else float(price.fast_factor),
        regional=float(extra),
        since=price.since,
        own=model.lower() in prices.own or model.lower() in prices.aliases,
    )


def listing(prices: Prices, day: date, text: str = "") -> list[Listed]:
    """The models whose names hold `text`, or else the one that `text` is an id of."""
    names = sorted({*prices.table.models, *prices.own, *prices.aliases})
    chosen = [name for name in names if text.lower() in name] or [text]
    return [row for name in chosen if (row := _listed(prices, name, day))]
