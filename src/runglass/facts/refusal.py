"""What the user does not want kept."""

from msgspec import Struct

from runglass import limits


class Refusal(Struct, omit_defaults=True):
    """The facts of these sessions and projects, or of all if none is named, within a period."""

    sessions: tuple[str, ...] = ()  # By the agent's own id.
    projects: tuple[str, ...] = ()
    since: int | None = None
    until: int | None = None  # The first time that it no longer covers.
    prompts_only: bool = False

    @property
    def period(self) -> tuple[int, int]:
        return self.since or 0, limits.MAX_TIME_MS + 1 if self.until is None else self.until
