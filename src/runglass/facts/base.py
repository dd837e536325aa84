"""What all facts share.

Facts are stored by field name, so a field with a default can be added freely; renaming one or
changing its meaning takes a migration.
"""

from typing import Annotated

from msgspec import Meta, Struct

from runglass import limits

Time = Annotated[int, Meta(ge=0, le=limits.MAX_TIME_MS)]
Count = Annotated[int, Meta(ge=0, le=limits.MAX_TOKENS)]


class Fact(Struct, omit_defaults=True, order=True, gc=False):
    pass


def scoped(vendor_id: str, session_id: str) -> str:
    """A key from a vendor's id. Keys are unique across sessions, which a gateway's short ids are not."""
    return vendor_id if len(vendor_id) >= limits.MIN_GLOBAL_ID_CHARS else f"{vendor_id}@{session_id}"
