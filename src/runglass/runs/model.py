"""What the state machine makes of a session."""

from typing import Literal

from msgspec import Struct

from runglass.facts.events import Event, Prompt
from runglass.facts.model import CommandClass, Request, ToolCall

State = Literal["running", "waiting", "finished", "failed", "cancelled", "unknown"]
OPEN: tuple[State, ...] = ("running", "waiting")

Activity = Literal[
    "thinking",
    "reading",
    "editing",
    "searching",
    "testing",
    "building",
    "installing",
    "executing",
    "planning",
    "delegating",
    "compacting",
]
# What ended a run: the kind of the event, or `unsure` for a stop that may hide an error, `superseded` for
# a new prompt in the middle of a turn, and `silence`.
Sign = Literal[
    "stop",
    "failure",
    "interrupt",
    "unsure",
    "idle",
    "superseded",
    "session_start",
    "session_end",
    "process_gone",
    "silence",
]
Stuck = Literal["failing_command", "failing_tool", "test_loop", "slow_command", "overdue"]


class Wait(Struct, omit_defaults=True):
    started_at: int
    ended_at: int | None
    reason: str  # permission, question, plan or input


class Step(Struct, omit_defaults=True):
    """The tool call that an open run is in."""

    name: str | None
    started_at: int  # After any wait for permission, and any sleep of the machine.
    command: str | None = None
    command_class: CommandClass | None = None


class Run(Struct, omit_defaults=True):
    """One task, as far as the facts go. The clock is applied when it is read (`runs.present`)."""

    id: str
    agent: str
    session_id: str
    started_at: int
    last_at: int  # Its latest activity. The times below are counted up to here, or to its end.
    state: State
    ended_at: int | None = None
    prompt: Prompt | None = None
    category: str = "other"
    hook: bool = False  # Witnessed live, not only imported.
    activity: Activity | None = None
    waits: list[Wait] = []
    pauses: list[tuple[int, int]] = []  # From when until when it neither worked nor waited: see `gaps`.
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
    stuck: Stuck | None = None
    step: Step | None = None

    sign: Sign | None = None
    signed_at: int | None = None  # When the sign came, which can be long after the last activity.
    settled: bool = False  # A hook said how it ended, so no other witness need be waited for.
    held: bool = False  # The agent's turn is over, but subagents are still at work.
    lapses_at: int | None = None  # An open run is over at this time, unless a fact comes first.
    lapses_to: State = "unknown"

    # What deriving the next runs needs, without reading this one's facts again.
    beside: bool = False  # It began while an earlier run was open, so deriving cannot restart here.
    prompt_ids: list[str] = []  # Of its turns, and those of the runs that it began beside.
    tasks: dict[str, bool] = {}  # The session's unfinished task list: each id, and whether it is done.


class RunFacts(Struct):
    """A run with the facts that belong to it, its subagents' included."""

    run: Run
    events: list[Event] = []
    tools: list[ToolCall] = []
    requests: list[Request] = []
