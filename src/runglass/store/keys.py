"""Names that the store needs to recognise but not to keep."""

from xxhash import xxh3_64_intdigest


def key_of(name: str | bytes) -> int:
    """A hash that fits a signed 64-bit column."""
    return xxh3_64_intdigest(name.encode(errors="replace") if isinstance(name, str) else name) - (1 << 63)
