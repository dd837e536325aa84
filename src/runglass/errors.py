"""The one error that users are meant to read, and the one place that swallows errors."""

from __future__ import annotations

TYPE_CHECKING = False  # `emit` imports this module and cannot afford `typing`.
if TYPE_CHECKING:
    from collections.abc import Callable


class UserError(Exception):
    """A problem that the user can mend. Its message names the cause and the cure."""


class shielded:
    """Swallows an error to protect the agent or the collector, and hands it to `on_error`."""

    # The tests set this to a list, and fail if anything lands in it unexpectedly.
    witness: list[BaseException] | None = None

    def __init__(self, on_error: Callable[[Exception], object] | None = None) -> None:
        self.on_error = on_error

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, Exception):
            return False
        if shielded.witness is not None:
            shielded.witness.append(error)
        if self.on_error:
            self.on_error(error)
        return True


def trace(error: BaseException) -> str:
    """An error's type and where it arose, for a log. Its text is left out: that can quote content."""
    places, frame = [], error.__traceback__
    while frame:
        places.append(f"{frame.tb_frame.f_globals.get('__name__')}:{frame.tb_lineno}")
        frame = frame.tb_next
    # The words of the system, of SQLite or of PostgreSQL for the kind of fault, or a missing module's name.
    kinds = ("name",) if isinstance(error, ImportError) else ("strerror", "sqlite_errorname", "sqlstate")
    cause = "".join(f" ({word})" for kind in kinds if (word := getattr(error, kind, None)))
    return f"{type(error).__name__}{cause} at {' > '.join(places)}"
