"""The allow-list by which an agent's `capture.py` keeps fields of a payload."""

from __future__ import annotations

from runglass import limits
from runglass.capture.policy import clean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from runglass.capture.policy import Policy

_LONGEST_LABEL = 64


def keep(
    payload: object, names: str = "", labels: str = "", counts: str = "", flags: str = ""
) -> dict[str, Any]:
    """The listed fields that have their kind's type. Each list is a string of keys, parted by spaces.

    Names are ids and the names of models and tools. A label is one word of the vendor's vocabulary, such as
    `rate_limit`; a sentence in its place, which could be an error's text, is not kept.
    """
    if not isinstance(payload, dict):
        return {}
    kept: dict[str, Any] = {}
    for key in names.split():
        if isinstance(value := payload.get(key), str):
            kept[key] = clean(value)
    for key in labels.split():
        value = payload.get(key)
        if isinstance(value, str) and len(value) <= _LONGEST_LABEL and value.replace("-", "_").isidentifier():
            kept[key] = value
    for key in counts.split():
        value = payload.get(key)
        if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= limits.MAX_TOKENS:
            kept[key] = round(value)
    for key in flags.split():
        if isinstance(value := payload.get(key), bool):
            kept[key] = value
    return kept


def prompt_fields(text: object, policy: Policy) -> dict[str, Any]:
    """`prompt_shape`, and where the user keeps prompts, the masked `prompt`."""
    from runglass.capture.prompts import prompt_shape

    shape = prompt_shape(text if isinstance(text, str) else "", policy)
    return (
        {"prompt": shape.pop("text"), "prompt_shape": shape} if "text" in shape else {"prompt_shape": shape}
    )


def path(value: object) -> str | None:
    """A working folder or a transcript's path, if a file system could hold it."""
    if isinstance(value, str) and 0 < len(value) <= limits.MAX_PATH_CHARS and "\0" not in value:
        return value.encode(errors="replace").decode()
    return None
