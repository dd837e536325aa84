"""Stands for Claude Code: writes transcripts and fires hooks, from a seed, and keeps its own count."""

import json
import random
import uuid
from collections import Counter

from runglass import clock, limits

MODEL = "claude-sonnet-4-5"
TURNS_A_SESSION = 4


class Session:
    def __init__(self, agent, folder, now):
        self.agent, self.now, self.id = agent, now, agent.new_id()
        self.path = folder / "projects" / "-srv-shop" / f"{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.turns, self._parent = 0, None

    def _write(self, kind, message, **more):
        id = self.agent.new_id()
        line = {"parentUuid": self._parent, "isSidechain": False, "type": kind, "message": message, **more}
        line |= {"uuid": id, "timestamp": clock.iso(self.now()), "cwd": "/srv/shop", "sessionId": self.id}
        self._parent = id
        with self.path.open("a") as file:
            file.write(json.dumps(line | {"version": "2.1.358"}, separators=(",", ":")) + "\n")

    def _respond(self, block, stop_reason):
        chance, id = self.agent.chance, self.agent.new_id()
        tokens = {name: chance.randrange(1, 5000) for name in ("input", "output", "cache_read")}
        self.agent.tokens.update(tokens)
        usage = {"input_tokens": tokens["input"], "output_tokens": tokens["output"]}
        usage["cache_read_input_tokens"] = tokens["cache_read"]
        message = {"id": f"msg_{id}", "role": "assistant", "model": MODEL, "content": [block]}
        self._write(
            "assistant", message | {"stop_reason": stop_reason, "usage": usage}, requestId=f"req_{id}"
        )

    def turn(self, calls, result="ok"):
        """Writes one run, and yields each hook's payload at the moment at which the client would fire it."""
        self.turns += 1
        prompt = self.agent.new_id()
        about = {
            "session_id": self.id,
            "transcript_path": str(self.path),
            "cwd": "/srv/shop",
            "prompt_id": prompt,
        }
        self._write("user", {"role": "user", "content": "Fix the till"}, promptId=prompt)
        yield about | {"hook_event_name": "UserPromptSubmit", "prompt": "Fix the till"}
        for _ in range(calls):
            id, command = f"toolu_{self.agent.new_id()}", {"command": "pytest"}
            call = about | {"tool_name": "Bash", "tool_input": command, "tool_use_id": id}
            self.agent.tool_calls += 1
            self._respond({"type": "tool_use", "id": id, "name": "Bash", "input": command}, "tool_use")
            yield call | {"hook_event_name": "PreToolUse"}
            content = [{"type": "tool_result", "tool_use_id": id, "content": result}]
            self._write("user", {"role": "user", "content": content}, promptId=prompt)
            yield call | {"hook_event_name": "PostToolUse"}
        self._respond({"type": "text", "text": "Done."}, "end_turn")
        self.agent.runs += 1
        yield about | {"hook_event_name": "Stop"}
        if self.turns == TURNS_A_SESSION:
            yield about | {"hook_event_name": "SessionEnd", "reason": "other"}


class Agent:
    def __init__(self, seed, folder, archive, now):
        """Live sessions go in `folder`, and history in `archive`, where only `import` looks."""
        self.chance, self.folder, self.archive, self.now = random.Random(seed), folder, archive, now
        self.tokens, self.tool_calls, self.runs = Counter(), 0, 0
        self._session = None
        self._past = 1_780_000_000_000

    def new_id(self):
        return str(uuid.UUID(int=self.chance.getrandbits(128), version=4))

    def turn(self):
        if self._session is None or self._session.turns == TURNS_A_SESSION:
            self._session = Session(self, self.folder, self.now)
        return self._session.turn(self.chance.randint(1, 2))

    def _a_second_later(self):
        self._past += 1000
        return self._past

    def add_history(self, large):
        """Four sessions without hooks. Large ones are read by worker processes."""
        result = "x" * (limits.PARALLEL_IMPORT_BYTES // 20) if large else "ok"
        for _ in range(4):
            session = Session(self, self.archive, self._a_second_later)
            for _ in range(2):
                list(session.turn(3, result))
