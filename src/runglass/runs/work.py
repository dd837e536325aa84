"""A run's tool calls and requests, with what its figures need of them noted as they come.

The figures then need no pass over all of them, and cost as little in a long run as in a short one.
"""

from bisect import bisect_right
from collections import deque
from copy import copy
from operator import attrgetter
from typing import TypeVar

from runglass import limits
from runglass.facts.model import Request, ToolCall

Span = tuple[int, int]
T = TypeVar("T")
_at = attrgetter("at")


def twin_of(original: T) -> T:
    """A copy that can go on by itself: its collections are its own, and what they hold is shared."""
    twin = object.__new__(type(original))
    for name, value in vars(original).items():
        setattr(twin, name, copy(value) if isinstance(value, list | dict | set | deque | Work) else value)
    return twin


class Work:
    """It is given in the order of time."""

    def __init__(self, started_at: int) -> None:
        self.tools: list[ToolCall] = []
        self.requests: list[Request] = []
        self.times: dict[str | None, list[int]] = {}  # By subagent, with None for the main thread.
        self.last_at = started_at
        self.lulls: list[Span] = []  # Long stretches in which no work began.
        self.hook = False
        self.failures = 0
        self.responses = 0
        self.answer: Request | None = None  # The main thread's latest response.
        self.subagents: set[str] = set()
        self.questions: list[ToolCall] = []
        self.planning: list[ToolCall] = []

    def __copy__(self) -> "Work":
        twin = twin_of(self)
        twin.times = {thread: [*times] for thread, times in self.times.items()}
        return twin

    def add(self, fact: ToolCall | Request) -> None:
        at = fact.at
        if at - self.last_at > limits.INSTANT_TOOL_MS:
            self.lulls.append((self.last_at, at))
        self.last_at = at
        self.times.setdefault(fact.subagent, []).append(at)
        if isinstance(fact, Request):
            self.requests.append(fact)
            if fact.purpose == "turn":
                self.responses += 1
                if fact.subagent is None:
                    self.answer = fact
                else:  # A side question's tool hooks name a subagent too, so calls do not count here.
                    self.subagents.add(fact.subagent)
            return
        self.tools.append(fact)
        self.hook |= fact.hook
        if fact.failed and not fact.interrupted:
            self.failures += 1
        if fact.child is not None:
            self.subagents.add(fact.child)
        if fact.action == "ask":
            self.questions.append(fact)
        if fact.plan_total is not None or fact.task is not None:
            self.planning.append(fact)

    def begun_by(self, at: int) -> int:
        """How many calls had begun."""
        return bisect_right(self.tools, at, key=_at)

    def recent(self, count: int | None = None) -> list[ToolCall]:
        """Of the first `count` calls, or of all, those that can still be going."""
        count = len(self.tools) if count is None else count
        return self.tools[max(0, count - limits.MAX_OPEN_CALLS) : count]
