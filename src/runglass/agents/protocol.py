"""The modules of an agent's folder. Each is imported only by the work that needs it.

A `status.py` is optional; `runglass.agents.status` says what it holds.
"""

from collections.abc import Collection, Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, cast

if TYPE_CHECKING:
    from runglass.capture.policy import Policy
    from runglass.facts.model import Observed


class History(Protocol):
    """`history.py`: where transcripts lie. Every report imports it, so it stays light."""

    def config_folder(self) -> Path:
        """The agent's own folder, by this process's environment."""

    def find(self, folder: str, unreadable: list[str]) -> Iterator[tuple[str, str]]:
        """Each transcript in a config folder or a part of one, and a name shared by one session's files.

        With "" for a name, the id of the session in the file's first line is taken.
        """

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


class Capture(Protocol):
    """`capture.py`: runs inside the hook, from a copy that holds `runglass.capture` and its own `tools.py`.

    It imports nothing else of runglass, and of the standard library only what costs nothing: `os`, not `re`,
    `json` or `typing`.
    """

    def capture(self, payload: dict[str, Any], policy: "Policy") -> dict[str, Any] | None:
        """A spool record without `id`, `time` and `agent`; None for a payload that another host sent.

        `event` is what reporters get: the vendor's fields that `capture.fields.keep` allows, always with
        `hook_event_name` and `session_id`; a prompt as `capture.fields.prompt_fields` gives it; and under
        `tool_call` the fields of `ToolCall`. `folder` and `transcript` are paths or None. `client`, from
        `capture.process.client`, and `entrypoint` are optional. Any field of a payload may have any type.
        """


Scope = Literal["global", "local", "project"]


# The launcher that every hook command runs. It is the same on every machine, so it names nobody's path.
LAUNCHER = '"$HOME/.runglass/emit"'


def is_ours(command: object) -> bool:
    return isinstance(command, str) and LAUNCHER in command


class Finding(NamedTuple):
    """Something beside the settings file that keeps the hooks from running."""

    problem: str
    cure: str


class Settings(Protocol):
    """`settings.py`: what `setup` writes, and where. Editing the file is `runglass.install`'s job.

    Where the client does not wait for the hooks, the module also sets `ASYNC = True`.
    """

    # The client's executable.
    PROGRAM: str
    # Top-level keys that a file with hooks must have.
    REQUIRED: dict[str, Any]
    # Whether the client accepts comments in the file.
    COMMENTS: bool

    def file(self, scope: Scope, project: Path) -> Path | None:
        """The JSON file whose `hooks` maps events to lists of entries; None if there is no such scope."""

    def entries(self, command: str, scope: Scope, wanted: Collection[str]) -> dict[str, dict[str, Any]]:
        """For each event, the entry to append: `{"hooks": [{"command": …}]}`, or `{"command": …}` itself.

        `command` is silent and always succeeds; a neutral answer is added after it as `; echo …`.
        `wanted` names further events that reporters ask for, to be added where that is safe.
        """

    def findings(self, file: Path, settings: dict[str, Any]) -> list[Finding]:
        """For `setup` and `doctor`, about a file that has the hooks: are they switched off, or untrusted?"""


class Hooks(Protocol):
    """`hooks.py`: turns a spool record into facts, with the help of `runglass.agents.sightings`."""

    def observe(self, record: dict[str, Any]) -> "Observed | None": ...


def history(agent: str) -> History:
    return cast(History, import_module(f"runglass.agents.{agent}.history"))


def transcripts(agent: str) -> Transcripts:
    return cast(Transcripts, import_module(f"runglass.agents.{agent}.transcript"))


def hooks(agent: str) -> Hooks:
    return cast(Hooks, import_module(f"runglass.agents.{agent}.hooks"))


def settings(agent: str) -> Settings:
    return cast(Settings, import_module(f"runglass.agents.{agent}.settings"))
