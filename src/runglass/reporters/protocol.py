"""What a reporter is, and the ways in which a delivery can fail."""

from typing import Any, Protocol

Event = dict[str, Any]
Options = dict[str, Any]

RUN_ENDS = ("run.finished", "run.failed", "run.cancelled")
ENDS = (*RUN_ENDS, "run.unknown", "session.ended")
USAGE = "usage.updated"


class Reporter(Protocol):
    """A function, or an object's `report` method. Returning means delivered; raising means try again."""

    def __call__(self, event: Event, options: Options, /) -> object: ...


class RetryLater(Exception):
    """The delivery failed for now. With `seconds`, the next try is no sooner than that."""

    def __init__(self, message: str = "", seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds


class Refused(Exception):
    """Trying again cannot help. The event is set aside and counted, and the next one follows."""


def name_of(event: Event) -> str:
    return str(event.get("hook_event_name", ""))
