"""One process at a time takes facts in."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from runglass.home import Home


@contextmanager
def intake_lock(home: Home) -> Iterator[None]:
    """Waits for the holder, so that a report never shows less than was on disk when it started."""
    file = os.open(home.data / "intake.lock", os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
    finally:
        os.close(file)
