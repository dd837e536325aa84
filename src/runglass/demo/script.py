"""Writes the facts of one made-up session, step by step."""

from random import Random
from typing import Any, NamedTuple
from uuid import UUID

from msgspec.structs import replace

from runglass.demo.cast import SMALL_MODEL, Project
from runglass.facts.events import Event, Kind, Prompt
from runglass.facts.model import Action, Client, CommandClass, Facts, FileUse, Request, Session, ToolCall

WINDOW = 200_000
CACHE_LIFE_MS = 300_000


class Move(NamedTuple):
    tool: str
    action: Action
    seconds: float
    failure_rate: float
    command_class: CommandClass | None = None


READ = Move("Read", "read", 0.08, 0.01)
GREP = Move("Grep", "search", 0.3, 0.005)
GLOB = Move("Glob", "search", 0.15, 0)
FETCH = Move("WebFetch", "search", 4, 0.09)
EDIT = Move("Edit", "edit", 0.2, 0.035)
WRITE = Move("Write", "edit", 0.15, 0.01)
TEST = Move("Bash", "shell", 16, 0.2, "test")
BUILD = Move("Bash", "shell", 9, 0.08, "build")
GIT = Move("Bash", "shell", 0.9, 0.02, "git")
LOOKING = (READ, READ, READ, READ, GREP, GREP, GLOB, FETCH)
CHANGING = (READ, READ, GREP, EDIT, EDIT, EDIT, EDIT, WRITE, TEST, TEST, BUILD, GIT)


class Script:
    def __init__(self, dice: Random, project: Project, branch: str, agent: str, model: str, at: int) -> None:
        self.dice, self.project, self.branch, self.model, self.at = dice, project, branch, model, at
        name = str(UUID(int=dice.getrandbits(128), version=4))
        client = Client(at, terminal=f"tmux %{dice.randrange(1, 12)}")
        self.facts = Facts(Session(agent, name, at, project.name, client=client))
        self.prompt_id = ""
        self.subagent: str | None = None
        self.context, self.cached_at = 17_000, 0
        self.event("session_start", detail="startup")
        self.commit()

    def key(self) -> str:
        return f"demo_{self.dice.getrandbits(96):024x}"

    def spend(self, seconds: float) -> None:
        self.at += 1 + int(1000 * seconds * self.dice.lognormvariate(0, 0.5))

    def event(self, kind: Kind, **fields: Any) -> None:
        self.at += 1
        self.facts.events.append(Event(self.key(), self.at, kind, True, self.prompt_id or None, **fields))

    def commit(self) -> None:
        self.event("checkout", branch=self.branch, commit=f"{self.dice.getrandbits(160):040x}")

    def ask(self, category: str, text: str) -> None:
        self.prompt_id = self.key()
        self.facts.session.title = self.facts.session.title or text
        shape = Prompt(category, len(text), len(text.split()), 1, text.endswith("?"), text=text)
        self.event("prompt", prompt=shape, model=self.model)

    def think(self, **fields: Any) -> None:
        fresh, warm = int(self.dice.lognormvariate(7.3, 0.8)), self.at - self.cached_at < CACHE_LIFE_MS
        self.spend(5)
        written = "cache_write_5m" if self.facts.session.agent == "claude_code" else "input"
        usual: dict[str, Any] = {
            "model": SMALL_MODEL if self.subagent else self.model,
            "input": 4,
            "output": int(self.dice.lognormvariate(6, 0.9)),
            "cache_read": self.context * warm,
            written: fresh + self.context * (not warm),
            "prompt_id": self.prompt_id,
            "subagent": self.subagent,
            "branch": self.branch,
            "context_window": WINDOW,
        }
        self.facts.requests.append(Request(self.key(), self.at, **usual | fields))
        self.context, self.cached_at = self.context + fresh, self.at
        if self.context > 0.85 * WINDOW and not fields:
            self.event("compaction_start", detail="auto")
            self.spend(30)
            self.think(purpose="compaction", output=6000)
            self.event("compaction_end")
            self.context, self.cached_at = 24_000, 0

    def call(self, name: str, action: Action, started: int, **fields: Any) -> None:
        usual: dict[str, Any] = {"failed": False, "prompt_id": self.prompt_id, "subagent": self.subagent}
        self.facts.tools.append(
            ToolCall(self.key(), started, name, action, self.at, hook=True, **usual | fields)
        )

    def step(self, move: Move, failed: bool | None = None, permission_s: float = 0) -> None:
        self.think()
        started = self.at = self.at + 1
        if permission_s:
            self.event("waiting", detail="permission", tool=move.tool)
            self.at += int(permission_s * 1000)
            self.event("busy")
        approved = self.at
        self.spend(move.seconds)
        files: tuple[FileUse, ...] = ()
        if move.action in ("read", "edit"):
            path = self.project.files[int(len(self.project.files) * self.dice.random() ** 1.7)]
            lines = (self.dice.randrange(1, 40), self.dice.randrange(14)) if move.action == "edit" else ()
            files = (FileUse(path, *lines),)
        self.call(
            move.tool,
            move.action,
            started,
            failed=self.dice.random() < move.failure_rate if failed is None else failed,
            duration_ms=self.at - approved,
            command_class=move.command_class,
            command=move.command_class,
            files=files,
        )

    def work(self, steps: int, moves: tuple[Move, ...] = CHANGING, asking: float = 0) -> None:
        for move in self.dice.choices(moves, k=steps):
            asks = move.action == "shell" and self.dice.random() < asking
            self.step(move, permission_s=self.dice.lognormvariate(3.3, 1.1) if asks else 0)

    def plan(self, done: int, total: int) -> None:
        self.think()
        self.spend(0.05)
        self.call("TodoWrite", "plan", self.at - 1, plan_done=done, plan_total=total)

    def question(self, seconds: float) -> None:
        self.think()
        started = self.at
        self.event("waiting", detail="question", tool="AskUserQuestion")
        self.spend(seconds)
        self.call("AskUserQuestion", "ask", started)

    def delegate(self, kinds: list[str], steps: int) -> None:
        """Subagents that work side by side."""
        self.think()
        started, context, latest = self.at, self.context, self.at
        for kind in kinds:
            child = self.subagent = self.key()
            self.at, self.context, self.cached_at = started, 9000, 0
            self.event("subagent_start", subagent=child, detail=kind)
            self.work(steps + self.dice.randrange(steps), LOOKING)
            self.event("subagent_stop", subagent=child)
            self.subagent = None
            self.call("Agent", "delegate", started, child=child, child_type=kind)
            latest = max(latest, self.at)
        self.at, self.context, self.cached_at = latest, context, started

    def finish(self, kind: Kind = "stop") -> None:
        self.think()
        if self.facts.session.agent == "claude_code":
            self.think(purpose="side", model=SMALL_MODEL, output=40)
        self.event(kind, detail="overloaded" if kind == "failure" else None)

    def between(self, after: int, until: int) -> Facts:
        """What a witness would have seen in that time."""
        tools = [
            call
            if (call.ended_at or 0) <= until
            else replace(call, ended_at=None, failed=None, duration_ms=None)
            for call in self.facts.tools
            if after < call.at <= until or after < (call.ended_at or 0) <= until
        ]
        events = [event for event in self.facts.events if after < event.at <= until]
        requests = [request for request in self.facts.requests if after < request.at <= until]
        return Facts(self.facts.session, events, tools, requests, horizon=until)
