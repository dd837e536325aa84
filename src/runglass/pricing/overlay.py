"""What genai-prices lacks. It is laid over the shipped table and over every downloaded one."""

from decimal import Decimal

from msgspec.structs import replace

from runglass.pricing.model import Price, Tier

# Anthropic's and OpenAI's price of a search, which genai-prices leaves off some of their models.
WEB_SEARCH = Decimal("0.01")

# As Claude Code 2.1.358 bills fast mode. It bills a model that has none at the standard rates.
_FAST = {"claude-opus-4-6": Decimal(6), "claude-opus-4-7": Decimal(6)}

# Regional Bedrock ids and US-only inference cost 10% more, on every model since Sonnet 4.5.
_REGIONAL = Decimal("1.1")
_BEFORE_REGIONAL = (
    "claude-v1",
    "claude-2",
    "claude-3-",
    "claude-sonnet-4-0",
    "claude-opus-4-0",
    "claude-opus-4-1",
)

# Sonnet 4 had the same long-context beta as Sonnet 4.5.
_TIERS = {
    "claude-sonnet-4-0": [
        Tier(
            above=200_000,
            input=Decimal(6),
            output=Decimal("22.5"),
            cache_read=Decimal("0.6"),
            cache_write_5m=Decimal("7.5"),
            cache_write_1h=Decimal(12),
        )
    ]
}

# As Gemini CLI 0.72.0 has them.
_WINDOWS = dict.fromkeys(("gemini-2.5-pro", "gemini-3-pro-preview", "gemini-3.1-pro-preview"), 1_048_576)

NAMES = {
    # Anthropic's price list has each Mythos at the price of the Fable of its number.
    "claude-mythos-5": "claude-fable-5",
    "claude-mythos-5-1": "claude-fable-5-1",
    # Gemini CLI's id for the same model with its own tools.
    "gemini-3.1-pro-preview-customtools": "gemini-3.1-pro-preview",
}


def amended(provider: str, model: str, price: Price) -> Price:
    price = replace(price, context_window=price.context_window or _WINDOWS.get(model))
    if provider != "google" and price.web_search is None:
        price = replace(price, web_search=WEB_SEARCH)
    if provider != "anthropic":
        return price
    return replace(
        price,
        fast=price.fast or _FAST.get(model, Decimal(1)),
        regional=price.regional if model.startswith(_BEFORE_REGIONAL) else _REGIONAL,
        tiers=price.tiers or _TIERS.get(model, []),
    )
