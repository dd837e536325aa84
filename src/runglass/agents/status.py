"""What a client says of itself beside its hooks. An agent that says anything has a `status.py`."""

from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Literal, NamedTuple


class Status(NamedTuple):
    state: Literal["busy", "waiting", "idle"] | None
    since: int  # When the state last changed.
    written_at: int
    reason: str  # What it waits for: permission or input.
    pid: int  # 0 if the client is on another machine, or in another container.
    started: str  # As `capture.process.started` gives it.


# From an agent's config folders beside the usual one, to the status of each session by its id.
Reader = Callable[[Iterable[str]], dict[str, Status]]


@cache
def reader(agent: str) -> Reader | None:
    name = f"runglass.agents.{agent}.status"
    return import_module(name).statuses if find_spec(name) else None
