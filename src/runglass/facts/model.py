"""Sessions, tool calls and requests, and the bundle in which they travel."""

from typing import Annotated, Literal

from msgspec import Meta

from runglass.facts.base import Count, Fact, Time
from runglass.facts.events import Event

BUCKETS = ("input", "output", "cache_read", "cache_write_5m", "cache_write_1h")

Action = Literal["read", "edit", "search", "shell", "delegate", "ask", "plan", "other"]
CommandClass = Literal["test", "build", "install", "git", "other"]
Purpose = Literal["turn", "compaction", "advisor", "side"]  # side: titles, suggestions, side questions
Sum = Annotated[int, Meta(ge=0, le=10**14)]


class Client(Fact):
    """The agent's process, as a hook saw it. A resumed session has a later one."""

    at: Time
    pid: Count = 0
    started: str = ""  # With the pid, this tells the process from a later one that reuses the pid.
    host: str = ""  # The machine, boot and pid namespace, hashed: elsewhere the pid proves nothing.
    terminal: str = ""  # Such as "pts/3" or "tmux %7".
    unattended: bool = False


class Session(Fact):
    agent: str
    id: str  # The agent's own.
    at: Time  # The earliest time of this sighting. The earliest sighting names the project.
    project: str | None = None  # The repository's remote without credentials, else the folder's name.
    parent: str | None = None  # The session that this one is a fork of; "" if that cannot be told.
    version: str | None = None
    entrypoint: str | None = None
    title: str | None = None  # Made from a prompt, so kept only where prompts are.
    client: Client | None = None
    matches: tuple[str, ...] = ()  # Hashes of the config's project patterns that it matched when seen.


class FileUse(Fact):
    path: str  # As `Policy.file` gives it.
    added: Count = 0
    removed: Count = 0


class ToolCall(Fact):
    """The start and the end of a call are two sightings with one key, each with the fields it knows."""

    key: str
    at: Time
    name: str | None = None
    action: Action | None = None
    ended_at: Time | None = None
    failed: bool | None = None
    interrupted: bool | None = None
    duration_ms: Count | None = None  # The client's own measure, which leaves out a wait for permission.
    command_class: CommandClass | None = None
    command: str | None = None  # As `Policy.command` gives it.
    background: bool | None = None
    files: tuple[FileUse, ...] = ()
    prompt_id: str | None = None
    subagent: str | None = None  # Who made the call; None for the main thread.
    child: str | None = None  # The subagent that the call started.
    child_type: str | None = None
    plan_done: Count | None = None  # A whole to-do list, as counts.
    plan_total: Count | None = None
    task: str | None = None  # One entry of a task list: its id, and its new status.
    task_status: str | None = None
    hook: bool = False


class Request(Fact):
    """One billed call of a model. The five buckets are disjoint; `output` includes reasoning."""

    key: str
    at: Time
    model: str
    input: Count = 0
    output: Count = 0
    cache_read: Count = 0
    cache_write_5m: Count = 0
    cache_write_1h: Count = 0
    web_searches: Count = 0
    fast: bool = False
    region: str | None = None  # Where inference was pinned, such as "us".
    purpose: Purpose = "turn"
    partial: bool = False  # The final count was never written: a lower bound.
    summed: bool = False  # Several calls added up, so its size picks no long-context tier.
    request_id: str | None = None
    prompt_id: str | None = None
    subagent: str | None = None
    branch: str | None = None
    effort: str | None = None
    context_window: Count | None = None

    @property
    def context(self) -> int:
        """How many tokens the model was given."""
        return self.input + self.cache_read + self.cache_write_5m + self.cache_write_1h


class ModelTotal(Fact):
    model: str
    input: Sum = 0
    output: Sum = 0
    cache_read: Sum = 0
    cache_write_5m: Sum = 0
    cache_write_1h: Sum = 0
    web_searches: Sum = 0


class Total(Fact):
    """The client's own count of all that the session has been billed so far."""

    key: str
    at: Time
    models: tuple[ModelTotal, ...] = ()
    since: Time | None = None  # When the counting began: for a fork, in its parent.


class Facts(Fact):
    """Some or all of one session's facts."""

    session: Session
    events: list[Event] = []
    tools: list[ToolCall] = []
    requests: list[Request] = []
    totals: list[Total] = []
    # How far the session had got when these were seen. A fork copies its parent's facts and then goes
    # further, so a fact that two sessions show belongs to the one with the lower horizon.
    horizon: Time = 0


class PlanLimit(Fact):
    """A reading of a subscription's official limit."""

    agent: str
    at: Time
    window_minutes: Count
    used_percent: float
    resets_at: Time | None = None


class Observed(Fact):
    """Facts as an agent's folder hands them over: project unnamed, branches not yet hashed."""

    facts: Facts
    folder: str | None  # The working folder. It is never stored.
    limits: list[PlanLimit] = []
