"""The user's own prices, from `[prices]` in the config."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

import msgspec
from msgspec.structs import replace

from runglass.facts.model import BUCKETS
from runglass.pricing.model import Price, Rates


def _entries(tables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads `[prices.gpt-5.5]`, without quotes, as a table `5` in a table `gpt-5`."""
    for name, entry in tables.items():
        if isinstance(entry, dict):
            inner = {
                key: value
                for key, value in entry.items()
                if isinstance(value, dict | list) and key not in Price.__struct_fields__
            }
            yield from _entries(inner, f"{prefix}{name}.")
            if inner and len(inner) == len(entry):
                continue
            entry = {key: value for key, value in entry.items() if key not in inner}
        yield f"{prefix}{name}".strip().lower(), entry


def complaint(name: str, cause: str) -> str:
    return (
        f"The price of {name!r} in config.toml is wrong: {cause}."
        " A price has at least `input` and `output`, in dollars for a million tokens."
    )


def own_prices(tables: Mapping[str, Any]) -> tuple[dict[str, list[Price]], list[str]]:
    """Each model's prices, oldest first, and what is wrong. A wrong entry gives its model no price."""
    prices: dict[str, list[Price]] = {}
    problems = []
    for name, entry in _entries(tables):
        try:
            dated = msgspec.convert(entry, list[Price] | Price)
        except msgspec.ValidationError as error:
            dated = []
            problems.append(complaint(name, str(error).replace("`$.", "`")))
        prices[name] = sorted(dated, key=lambda price: price.start) if isinstance(dated, list) else [dated]
    return prices, problems


def _cache_rates(own: Rates, listed: Price) -> dict[str, Decimal]:
    """Those that the user left out keep their proportion to the input rate."""
    pairs = zip(BUCKETS, listed.by_bucket(), strict=True)
    missing = {bucket: rate for bucket, rate in pairs if getattr(own, bucket) is None}
    return {bucket: rate * own.input / listed.input for bucket, rate in missing.items() if listed.input}


def _completed(own: Price, listed: Price) -> Price:
    terms = {name: getattr(listed, name) for name in ("web_search", "regional", "context_window")}
    terms["fast"] = listed.fast_factor
    kept = {name: value for name, value in terms.items() if getattr(own, name) is None}
    tiers = [replace(tier, **_cache_rates(tier, listed)) for tier in own.tiers]
    return replace(own, tiers=tiers, **kept, **_cache_rates(own, listed))


def overlaid(listed: list[Price], own: list[Price]) -> list[Price]:
    """The table still prices the days before the user's first price, and supplies what theirs leave out.

    Raises `ValueError` if a rate that is so supplied is past its limit.
    """
    if not own or not listed:
        return own
    earlier = [price for price in listed if price.start < own[0].start]
    return [*earlier, *(_completed(price, listed[-1]) for price in own)]
