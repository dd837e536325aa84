"""The modules of an agent's folder. Each is imported only by the work that needs it.

`capture.py` runs inside the hook (see `runglass.capture`), and `settings.py` serves `setup`.
"""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast

if TYPE_CHECKING:
    from runglass.capture.policy import Policy
    from runglass.facts.model import Observed


class History(Protocol):
    """`history.py`: where transcripts lie. Every report imports it, so it stays light."""

    def config_folder(self) -> Path:
        """The agent's own folder, by this process's environment."""

    def find(self, folder: str, unreadable: list[str]) -> Iterator[tuple[str, str]]:
        """Each transcript in a config folder or a part of one, and a name shared by one session's files."""

    def around(self, transcript: str) -> tuple[str | None, list[str]]:
        """For the path that a hook names: the config folder, and all of that session's transcripts."""


class Transcripts(Protocol):
    """`transcript.py`: turns a transcript into facts."""

    def read(
        self, path: str, lines: memoryview, state: dict[str, Any], policy: "Policy"
    ) -> tuple[list["Observed"], int]:
        """The facts in the next whole lines of a file, and how many lines were bad.

        A `.zst` file comes unpacked, and a `.json` file as one document. `state` carries what the file's
        next lines need. It is stored, so it holds no content and no path, but for keys that start with
        `_`: those last only while the file is open.
        """


class Hooks(Protocol):
    """`hooks.py`: turns a spool record into facts."""

    def observe(self, record: dict[str, Any]) -> "Observed | None": ...


def history(agent: str) -> History:
    return cast(History, import_module(f"runglass.agents.{agent}.history"))


def transcripts(agent: str) -> Transcripts:
    return cast(Transcripts, import_module(f"runglass.agents.{agent}.transcript"))


def hooks(agent: str) -> Hooks:
    return cast(Hooks, import_module(f"runglass.agents.{agent}.hooks"))
