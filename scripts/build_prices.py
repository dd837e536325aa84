"""Rebuilds the shipped price table from the installed genai-prices.

python scripts/build_prices.py
"""

from dataclasses import fields, is_dataclass
from datetime import UTC, date, datetime
from importlib.metadata import version

import msgspec
from genai_prices.data import providers
from genai_prices.types import ModelPrice

from runglass.pricing.published import convert, encode
from runglass.pricing.table import BUNDLED


def plain(value: object) -> object:
    """The package holds its list as objects. This gives it back as it is published."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, ModelPrice):
        pairs = vars(value).items()
    elif is_dataclass(value):
        pairs = {field.name: getattr(value, field.name) for field in fields(value)}.items()
    else:
        return value
    return {name.rstrip("_"): plain(item) for name, item in pairs if item is not None}


def published() -> bytes:
    listed = [{"id": provider.id, "models": plain(provider.models)} for provider in providers]
    return msgspec.json.Encoder(decimal_format="number").encode(listed)


def build(as_of: date) -> bytes:
    source = f"genai-prices {version('genai-prices')} (Pydantic, MIT licence)"
    return encode(convert(published(), source, as_of))


if __name__ == "__main__":
    BUNDLED.write_bytes(build(datetime.now(UTC).date()))
    print(f"Wrote {BUNDLED}")
