"""Events: the moments of a session that are neither a request nor a tool call, in no vendor's words."""

from typing import Literal

from runglass.facts.base import Count, Fact, Time

Kind = Literal[
    "session_start",  # detail: startup, resume, fork, clear or compact
    "session_end",  # detail: the agent's reason, or "unsure" if a run that it cuts short may have failed
    # prompt; detail: None from a person, "report" for the report of background work, whose id is `task`
    "prompt",
    # The turn ended well. count: subagents still at work, None if the witness does not say. detail: "unsure"
    # if errors end so too, "likely" for a last answer that nothing marks as the last
    "stop",
    "failure",  # The turn, or with `subagent` that subagent, failed. detail: a kind of error, never its text
    "interrupt",
    "waiting",  # detail: permission, question, plan or input; tool
    "busy",  # The client says that it works again, so a wait is over.
    "idle",  # The client says that it waits for a prompt.
    "alive",  # The client's process still works on a run that has long been silent.
    "slept",  # The machine slept from this time on. count: for how many milliseconds
    "subagent_start",  # subagent; detail: its type
    "subagent_stop",  # subagent
    "compaction_start",  # detail: auto or manual
    "compaction_end",
    "process_gone",
    "checkout",  # branch and commit, as they were at this time
]


class Prompt(Fact):
    """The shape of a prompt. Its text is kept only where the user chose so, with secrets masked."""

    category: str = "other"
    chars: Count = 0
    words: Count = 0
    lines: Count = 0
    question: bool = False
    has_code: bool = False
    images: Count = 0
    slash: bool = False
    text: str = ""


class Event(Fact):
    key: str
    at: Time
    kind: Kind
    hook: bool = False  # Witnessed live by a hook, not read from a transcript.
    prompt_id: str | None = None
    subagent: str | None = None
    detail: str | None = None
    count: Count | None = None
    tool: str | None = None
    task: str | None = None
    prompt: Prompt | None = None
    model: str | None = None
    effort: str | None = None
    permission_mode: str | None = None
    context_window: Count | None = None
    branch: str | None = None
    commit: str | None = None
