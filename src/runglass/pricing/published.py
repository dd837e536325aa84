"""Turns the price list that genai-prices publishes into ours, for the shipped table and `prices update`."""

import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from runglass.errors import UserError
from runglass.facts.base import Count
from runglass.pricing import overlay
from runglass.pricing.model import Price, PriceList, Tier, Tiered

URL = "https://genai-prices.pydantic.dev/v1/prices"
# The agents' makers, and the names of the models that only they sell. What an open or resold model costs
# depends on who hosts it.
PROVIDERS = {"anthropic": r"claude", "openai": r"gpt-\d|o\d|codex|chatgpt", "google": r"gemini"}

_BUCKETS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_read": "cache_read_mtok",
    "cache_write_5m": "cache_write_mtok",
    "cache_write_1h": "cache_write_1h_mtok",
}
_FAST = ({"speed": "fast"}, {"service_tier": "priority"})


class _Step(Struct):
    start: Count
    price: Decimal


class _Steps(Struct):
    base: Decimal
    tiers: list[_Step] = []


_Rates = dict[str, Decimal | _Steps | None]


class _Constraint(Struct):
    start_date: date | None = None  # None where it is of another kind, such as a time of day.


class _Dated(Struct):
    prices: _Rates
    constraint: _Constraint | None = None
    when: dict[str, str] = {}

    @property
    def start(self) -> date:
        return (self.constraint and self.constraint.start_date) or date.min


class _Clause(Struct):
    equals: str = ""
    starts_with: str = ""
    contains: str = ""
    any_of: list["_Clause"] = field(default_factory=list, name="or")
    all_of: list["_Clause"] = field(default_factory=list, name="and")

    def names(self) -> Iterator[str]:
        """Each text counts as a whole name: as a prefix it would price a future model as an old one."""
        for text in (self.equals, self.starts_with, self.contains):
            if text[-1:].isalnum():
                yield text.lower()
        for clause in (*self.any_of, *self.all_of):
            yield from clause.names()


class _Model(Struct):
    id: str
    match: _Clause
    prices: _Rates | list[_Dated]
    price_variants: list[_Dated] | None = None
    context_window: Count | None = None


class _Provider(Struct):
    id: str
    models: Raw


class _Payload(Struct):
    providers: list[_Provider]


def _at(rate: Decimal | _Steps | None, context: int) -> Decimal | None:
    if not isinstance(rate, _Steps):
        return rate
    passed = [step for step in rate.tiers if context > step.start]
    return max(passed, key=lambda step: step.start).price if passed else rate.base


def _tiered(rates: _Rates) -> dict[str, Any]:
    """They give each bucket its own tiers; we give each tier all the buckets."""

    def buckets(context: int) -> dict[str, Any]:
        return {ours: _at(rates.get(theirs), context) for ours, theirs in _BUCKETS.items()}

    stepped = [rate for key in _BUCKETS.values() if isinstance(rate := rates.get(key), _Steps)]
    starts = sorted({step.start for rate in stepped for step in rate.tiers})
    return {**buckets(0), "tiers": [Tier(above=start, **buckets(start + 1)) for start in starts]}


def _prices(model: _Model) -> list[Price]:
    """No prices for a model that is not billed by text tokens, or is billed by the time of day."""
    standard = model.prices if isinstance(model.prices, list) else [_Dated(model.prices)]
    fast = [variant for variant in model.price_variants or () if variant.when in _FAST]
    if any(dated.constraint and not dated.constraint.start_date for dated in (*standard, *fast)):
        return []
    if any(dated.prices.get(key) is None for dated in standard for key in ("input_mtok", "output_mtok")):
        return []
    prices: list[Price] = []
    for day in sorted({date.min, *(dated.start for dated in (*standard, *fast))}) if standard else ():
        rates = next((dated for dated in reversed(standard) if dated.start <= day), standard[0]).prices
        until = min((dated.start for dated in standard if dated.start > day), default=date.max)
        # The first fast price is dated when it was noted. It holds as far back as the standard price does.
        variant = next((each for each in fast if each.start <= day), None) or min(
            (each for each in fast if each.start < until), key=lambda each: each.start, default=None
        )
        changes = {key: rate for key, rate in variant.prices.items() if rate is not None} if variant else {}
        searches = _at(rates.get("web_searches_kcount"), 0)
        price = Price(
            **_tiered(rates),
            web_search=None if searches is None else searches / 1000,
            fast=Tiered(**_tiered(rates | changes)) if changes else None,
            context_window=model.context_window,
        )
        if not prices or price != msgspec.structs.replace(prices[-1], since=None):
            prices.append(msgspec.structs.replace(price, since=day if prices else None))
    return prices


def convert(published: bytes, source: str, as_of: date) -> PriceList:
    table = PriceList(source, as_of, {}, {})
    try:
        payload = msgspec.json.decode(
            published.removeprefix(b"\xef\xbb\xbf"), type=_Payload | list[_Provider]
        )
        for provider in payload.providers if isinstance(payload, _Payload) else payload:
            if provider.id in PROVIDERS:
                _add(table, provider)
    except (ValueError, msgspec.DecodeError, RecursionError, ArithmeticError) as error:
        raise UserError(f"{source} is not a price list of genai-prices: {error}.") from error
    if not table.models:
        raise UserError(f"{source} has no prices of Anthropic, OpenAI or Google.")
    names = overlay.NAMES | table.names
    table.names = {
        name: key for name, key in names.items() if key in table.models and name not in table.models
    }
    return table


def _add(table: PriceList, provider: _Provider) -> None:
    for model in msgspec.json.decode(provider.models, type=list[_Model]):
        key = model.id.lower()
        if re.match(PROVIDERS[provider.id], key) and (prices := _prices(model)):
            table.models[key] = [overlay.amended(provider.id, key, price) for price in prices]
            for name in model.match.names():
                table.names.setdefault(name, key)


def encode(table: PriceList) -> bytes:
    """One model a line, so that a new table reads well as a diff."""
    text = msgspec.json.Encoder(decimal_format="number").encode

    def lines(entries: dict[str, Any]) -> bytes:
        return b",\n".join(b"%s:%s" % (text(name), text(entries[name])) for name in sorted(entries))

    parts = text(table.source), text(table.as_of), lines(table.models), lines(table.names)
    return b'{"source":%s,"as_of":%s,\n"models":{\n%s\n},\n"names":{\n%s\n}}\n' % parts
