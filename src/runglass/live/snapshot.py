"""The small files that `statusline` reads. It cannot afford to import `json`, `pathlib` or the store."""

from __future__ import annotations

import marshal
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# `at` and `until`: when it holds. `lines`: by session id, with "" for anywhere else.
SNAPSHOT = "statusline.snapshot"


def load(data: str | os.PathLike[str], name: str) -> dict[str, Any]:
    """Empty if the file is missing or torn: it is only a cache."""
    try:
        with open(os.path.join(data, name), "rb") as file:
            value = marshal.loads(file.read())
    except (FileNotFoundError, EOFError, ValueError, TypeError):
        return {}
    return value if isinstance(value, dict) else {}


def save(data: str | os.PathLike[str], name: str, value: dict[str, Any]) -> None:
    """Readers see the old file or the new one. It is not synced to the disk, which would delay each event."""
    path = os.path.join(data, name)
    draft = f"{path}.{os.urandom(4).hex()}"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(marshal.dumps(value))
        os.replace(draft, path)
    except OSError:
        if os.path.exists(draft):
            os.unlink(draft)
        raise
