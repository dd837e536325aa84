"""What the state machine makes of a session."""

from typing import Literal

from msgspec import Struct

from runglass.facts.events import Event, Prompt
from runglass.facts.model import Request, ToolCall

State = Literal["running", "waiting", "finished", "failed", "cancelled", "unknown"]
OPEN: tuple[State, ...] = ("running", "waiting")


class Wait(Struct, omit_defaults=True):
    started_at: int
    ended_at: int | None
    reason: str


class Run(Struct, omit_defaults=True):
    """One task, as far as the facts go. The clock is applied when it is read (`runs.present`)."""

    id: str
    agent: str
    session_id: str
    started_at: int
    last_at: int  # The latest fact that belongs to it.
    state: State
    ended_at: int | None = None
    prompt: Prompt | None = None
    category: str = "other"
    hook: bool = False  # Witnessed live, not only imported.
    activity: str | None = None
    waits: list[Wait] = []
    active_ms: int = 0
    waiting_ms: int = 0
    tool_calls: int = 0
    tool_failures: int = 0
    plan_done: int | None = None
    plan_total: int | None = None
    responses: int = 0
    context_tokens: int | None = None
    context_window: int | None = None
    compactions: int = 0
    subagents: int = 0
    model: str | None = None
    effort: str | None = None
    branch: str | None = None
    stuck: str | None = None


class RunFacts(Struct):
    """A run with the facts that belong to it, its subagents' included."""

    run: Run
    events: list[Event] = []
    tools: list[ToolCall] = []
    requests: list[Request] = []
