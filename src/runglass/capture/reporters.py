"""What the hook and the outbox must agree on about `[[reporters]]` entries."""

from __future__ import annotations

from _blake2 import blake2b

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

# In `events`, this stands for every hook event. Derived events have a dot in their name; hooks' have none.
HOOKS = "hooks"


def wants(patterns: Iterable[str], name: str) -> bool:
    """Whether a reporter's `events` choose the event of this name. Letter case does not matter."""
    name = name.lower()
    for pattern in patterns:
        pattern = pattern.strip().lower()
        if pattern in (name, "*") or (pattern == HOOKS and "." not in name):
            return True
        if any(sign in pattern for sign in "*?["):
            from fnmatch import fnmatchcase  # It loads `re`, which a hook avoids where it can.

            if fnmatchcase(name, pattern):
                return True
    return False


def mark(entry: Mapping[str, object]) -> str:
    """`FAMILY.SETTINGS`: hashes of an entry's name or `use`, and of what it is set to."""
    settings = sorted((key, repr(value)) for key, value in entry.items() if key not in ("name", "enabled"))
    parts = (entry.get("name") or entry.get("use"), settings)
    return ".".join(blake2b(ascii(part).encode(), digest_size=5).hexdigest() for part in parts)
