"""Tests wait for a condition, never for a time."""

import time

# Only a test that fails waits this long, so it allows for a machine under heavy load.
PATIENCE_S = 200


def until(condition, describe=lambda: "", seconds=PATIENCE_S):
    """Returns the condition's first true value. `describe` says what was there instead."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain\n{describe()}"
        time.sleep(0.02)
    return value
