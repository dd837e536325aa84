"""Writes a session's facts as a story, with times in seconds from its start."""

from itertools import count

from runglass.facts.events import Event, Prompt
from runglass.facts.merge import merge
from runglass.facts.model import Facts, Request, Session, ToolCall
from runglass.runs.machine import derive_runs

START = 1_798_900_000_000
ACTIONS = {
    "Read": "read",
    "Edit": "edit",
    "Grep": "search",
    "Bash": "shell",
    "Agent": "delegate",
    "Ask": "ask",
}


class Story:
    """Facts are a hook's unless they say `hook=False`. Each method returns the story."""

    def __init__(self, start=START, session="session-1", agent="claude_code", **fields):
        self.start = start
        self.session = Session(agent, session, start, **{"project": "example.com/shop/api", **fields})
        self.told = []
        self._numbers = count()

    def at(self, seconds):
        return self.start + round(seconds * 1000)

    def _key(self):
        return f"{self.session.id}-fact-{next(self._numbers):016}"

    def event(self, t, kind, id=None, hook=True, **fields):
        self.told.append(Event(self._key(), self.at(t), kind, hook, id, **fields))
        return self

    def prompt(self, t, id=None, category="fix", **fields):
        return self.event(t, "prompt", id, prompt=Prompt(category), **fields)

    def report(self, t, id=None, **fields):
        return self.event(t, "prompt", id, detail="report", **fields)

    def stop(self, t, id=None, **fields):
        return self.event(t, "stop", id, **fields)

    def asks(self, t, tool="Bash", detail="permission", **fields):
        return self.event(t, "waiting", tool=tool, detail=detail, **fields)

    def tool(self, t, end=None, name="Bash", id=None, hook=True, **fields):
        ended_at = None if end is None else self.at(end)
        action = ACTIONS.get(name, "other")
        self.told.append(
            ToolCall(self._key(), self.at(t), name, action, ended_at, prompt_id=id, hook=hook, **fields)
        )
        return self

    def response(self, t, id=None, model="claude-sonnet-4-6", **fields):
        self.told.append(Request(self._key(), self.at(t), model, prompt_id=id, **{"input": 100, **fields}))
        return self

    def facts(self, told=None):
        told = self.told if told is None else told
        lists = ([fact for fact in told if isinstance(fact, kind)] for kind in (Event, ToolCall, Request))
        return merge([Facts(self.session, *lists)])

    def news(self):
        """The facts since this was last called."""
        told, self.told = self.told, []
        return self.facts(told)

    def runs(self):
        return [each.run for each in derive_runs(self.facts())]

    def states(self):
        return [run.state for run in self.runs()]

    def run(self):
        [only] = self.runs()
        return only
