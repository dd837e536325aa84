"""Where the reading of one transcript stands, and the facts that its present lines have given."""

import sys
from typing import Any

from msgspec import Struct

from runglass.agents.claude_code.lines import Line
from runglass.capture.policy import Policy, clean
from runglass.facts.events import Event, Kind
from runglass.facts.model import Facts, Observed, Request, Session, ToolCall

AGENT = "claude_code"
# A subagent of the oldest clients, which gave it no id.
UNNAMED = "sidechain"


class Position(Struct, omit_defaults=True):
    """What a file's next lines need of its earlier ones. It is stored."""

    last_at: int = 0
    turn: str | None = None  # The prompt id of the turn under way.
    counts_subagents: bool = False  # This client says at a turn's end whether subagents still work.
    copied_from: str | None = None
    response: tuple[str, str | None, str] | None = None  # An unfinished one: its id, request id and key.
    open_calls: dict[str, str] = {}  # The names of the calls that have no result yet, by key.
    failed_call: str | None = None  # The call that the last line reported as failed.
    side_model: str | None = None  # Of the call that the client last sent for itself.


class Reading:
    def __init__(self, session_id: str, position: Position, folder: str | None, policy: Policy) -> None:
        self.position, self.policy = position, policy
        self.session_id, self.folder = session_id, folder
        self.parts: dict[tuple[str, str | None], Observed] = {}
        self.facts = Facts(Session(AGENT, "", 0))
        self.requests: dict[str, Request] = {}
        self.calls: dict[str, ToolCall] = {}
        self.subagents: dict[str, Event] = {}
        self.title: str | None = None
        self.at = 0
        self.subagent: str | None = None
        self._place: tuple[str | None, str | None] | None = None

    def enter(self, line: Line, at: int) -> None:
        """Facts are handed over by session and working folder, since either can change within a file."""
        self.at = at
        self.subagent = clean(line.agent_id) if line.agent_id else UNNAMED if line.is_sidechain else None
        if (line.session_id, line.cwd) == self._place:
            return
        self._place = line.session_id, line.cwd
        self.session_id = clean(line.session_id) if line.session_id else self.session_id
        self.folder = line.cwd or self.folder
        if (part := self.parts.get((self.session_id, self.folder))) is None:
            session = Session(AGENT, self.session_id, at)
            session.version = label(line.version)
            session.entrypoint = label(line.entrypoint)
            part = self.parts[self.session_id, self.folder] = Observed(Facts(session), self.folder)
        self.facts = part.facts

    def event(self, key: str, kind: Kind, **fields: Any) -> Event:
        event = Event(key, self.at, kind, False, self.position.turn, self.subagent, **fields)
        self.facts.events.append(event)
        return event

    def key_of(self, line: Line) -> str:
        """For the one event that a line makes."""
        uuid = clean(line.uuid or "")
        return uuid if len(uuid) == 36 else f"{uuid}{line.type}.{self.at}@{self.session_id}"


def label(value: object) -> str | None:
    """One of the client's own words, as opposed to free text."""
    return (
        sys.intern(clean(value))
        if isinstance(value, str) and 0 < len(value) < 60 and " " not in value
        else None
    )
