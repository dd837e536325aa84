"""One rollout's thread: how far it has been read, and the facts found in this read."""

from typing import Any
from uuid import UUID

import msgspec
from msgspec import Struct

from runglass.agents.codex.head import Head
from runglass.agents.codex.lines import Payload, RateLimits
from runglass.capture.policy import Policy, clean
from runglass.capture.prompts import prompt_shape
from runglass.facts.base import scoped
from runglass.facts.events import Event, Kind, Prompt
from runglass.facts.model import Request, Session, ToolCall


class Position(Struct, omit_defaults=True):
    """What the next lines need. It is stored, so it holds ids, counts and names of models only."""

    begun: bool = False
    last_at: int = 0
    family: str = ""  # The first ancestor whose history this file copies.
    copying: bool = False  # Within the history that an old client copied from a parent.
    turn: str | None = None
    prompt_id: str | None = None  # The turn; for a subagent, the turn of the main thread.
    turn_at: int = 0
    worked_at: int = 0  # The latest request or message of the model's.
    announced: bool = False  # The turn's prompt has been given.
    has_context: bool = False  # The turn's `turn_context` has been seen.
    ended: bool = False
    answered: bool = False  # The model's last word was a message, not a tool call.
    spoke: bool = False  # The model has written something since the last request.
    model: str | None = None
    effort: str | None = None
    fast: bool = False
    window: int | None = None
    recorded: bool = False  # The next rise of the running total was already counted from its record.
    total: tuple[int, int, int] | None = None
    undecided: Request | None = None  # A request that the next lines may show to be a compaction.
    calls: set[str] = set()  # The tool calls that await their output.


def minted_at(uuid: str | None) -> int | None:
    """The time within a version 7 UUID, which Codex's thread and turn ids are."""
    if not uuid or len(uuid) != 36 or uuid[14] != "7":
        return None
    try:
        return UUID(uuid).int >> 80
    except ValueError:
        return None


class Thread:
    def __init__(self, head: Head, state: dict[str, Any], policy: Policy) -> None:
        self.head, self.id, self.policy = head, head.thread, policy
        self.position = msgspec.convert(state.get("position", {}), Position)
        self.folder: str | None = state.get("_folder", head.folder)
        self.subagent = self.id if head.role else None
        self.session = Session("codex", head.session, head.at)
        if not self.subagent:
            self.session.parent = head.forked_from
            self.session.version, self.session.entrypoint = head.version, head.entrypoint

        self.events: list[Event] = []
        self.tools: dict[str, ToolCall] = {}  # By the call's own id.
        self.requests: list[Request] = []
        self.readings: list[tuple[int, RateLimits]] = []

    def key(self, vendor_id: str) -> str:
        return scoped(clean(vendor_id), self.head.session)

    def event(self, kind: Kind, at: int, **fields: Any) -> None:
        """An event of the current turn."""
        key = f"{kind}:{self.id}:{self.position.turn}:{at}{fields.get('detail') or ''}"
        prompt_id = self.position.prompt_id
        self.events.append(Event(key, at, kind, prompt_id=prompt_id, subagent=self.subagent, **fields))

    def announce(self, text: str | None = None, images: int = 0) -> None:
        """Gives the turn's prompt, once. A turn that works without one was set off by Codex itself."""
        position = self.position
        if position.announced or self.subagent or not position.turn_at:
            return
        position.announced = True
        prompt = None if text is None else Prompt(**{**prompt_shape(text, self.policy), "images": images})
        self.event(
            "prompt",
            position.turn_at,
            prompt=prompt,
            detail=None if prompt else "report",
            model=position.model,
            effort=position.effort,
            context_window=position.window,
        )

    def begin(self, at: int, started: Payload | None) -> None:
        position = self.position
        position.turn = clean(started.turn_id) if started and started.turn_id else None
        root = clean(started.root_turn_id) if started and started.root_turn_id else None
        position.prompt_id = root if self.subagent else position.turn and self.key(position.turn)
        position.turn_at = at
        position.announced = position.has_context = position.ended = position.answered = False
        position.calls = set()
        if started:
            position.window = started.model_context_window
