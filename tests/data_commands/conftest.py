"""A machine with transcripts and hooks, on which commands run within the test's process."""

import json
import os
import shutil
import uuid
from pathlib import Path

import pytest
from click.testing import CliRunner

from runglass import clock, emit
from runglass.capture import spool
from runglass.capture.choices import load_choices
from runglass.cli.main import cli
from runglass.store.sqlite import open_sqlite
from tests.support.recorded import DATA

MODEL = "claude-sonnet-4-5"


class Chat:
    """Writes a Claude Code transcript."""

    def __init__(self, folder, name, project, branch):
        self.id, self.cwd, self.branch = str(uuid.uuid5(uuid.NAMESPACE_OID, name)), f"/srv/{project}", branch
        self.path = folder / f"-srv-{project}" / f"{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.lines, self.billed, self.began_at = [], 0, None

    def write(self, **line):
        self.lines.append(line := line | {"sessionId": self.id})
        with self.path.open("a") as file:
            file.write(json.dumps(line) + "\n")
        return self

    def _message(self, at, role, content, **more):
        id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.id} {len(self.lines)}"))
        place = {"uuid": id, "timestamp": clock.iso(at), "cwd": self.cwd, "gitBranch": self.branch}
        message = {"role": role, "content": content, **more}
        if role == "assistant":
            message |= {"id": f"msg_{id}", "model": MODEL}
        self.write(type=role, message=message, **place)

    def turn(self, at, prompt, tokens, file="main.py"):
        """A prompt, a file that is read and an answer, for `tokens` of input."""
        self.began_at, self.billed = self.began_at or at, self.billed + tokens
        call = f"toolu_{uuid.uuid5(uuid.NAMESPACE_OID, f'{self.id} {at}').hex}"
        use = {"type": "tool_use", "id": call, "name": "Read", "input": {"file_path": f"{self.cwd}/{file}"}}
        self._message(at, "user", prompt)
        self._message(at + 1, "assistant", [use], stop_reason="tool_use", usage={"input_tokens": tokens})
        self._message(at + 2, "user", [{"type": "tool_result", "tool_use_id": call, "content": ""}])
        done = [{"type": "text", "text": "Done."}]
        self._message(at + 3, "assistant", done, stop_reason="end_turn", usage={"output_tokens": 1})
        return self

    def titled(self, title):
        return self.write(type="ai-title", aiTitle=title)

    def exits(self, side=0):
        """The client's own total, with `side` tokens that have no line of their own."""
        self.billed += side
        return self.write(
            type="cost-state", startTime=self.began_at, modelUsage={MODEL: {"inputTokens": self.billed}}
        )

    def copy_of(self, parent, marked=True):
        """Older clients do not say whose history a fork copies."""
        self.billed, self.began_at = parent.billed, parent.began_at
        for line in parent.lines:
            if line["type"] != "cost-state":
                mark = {"requestSessionId": parent.id} if marked and line["type"] == "assistant" else {}
                self.write(**line | mark)
        return self


class Machine:
    def __init__(self, home):
        self.home, self.projects = home, Path(os.environ["CLAUDE_CONFIG_DIR"], "projects")
        self.configure("")

    def configure(self, text, prompts=True):
        head = f'timezone = "UTC"\nprompts = {str(prompts).lower()}\n'
        self.home.config_file.write_text(f"{head}{text}\n[collector]\nautostart = false\nport = 0\n")

    def run(self, *arguments, code=0):
        done = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done.output if code else done.stdout

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json"))

    def input(self):
        return self.json("usage")["totals"]["input"]

    def exported(self, *arguments):
        return [json.loads(line) for line in self.run("export", *arguments).splitlines()]

    def chat(self, name, project="shop", branch="main"):
        return Chat(self.projects, name, project, branch)

    def recording(self, agent, name):
        folder = DATA / "recordings" / agent / name
        return shutil.copytree(folder / ("projects" if agent == "claude-code" else "logs"), Path(agent, name))

    def hook(self, chat, name, at, **fields):
        data = str(self.home.data)
        payload = {"session_id": chat.id, "cwd": chat.cwd, "hook_event_name": name, **fields}
        choices = load_choices(str(self.home.config_file), data)
        spool.append(self.home.spool, emit.record_of("claude_code", payload, at, choices, data))

    def read_again(self):
        """As after a move to another folder: every transcript is read from its start."""
        moved = Path(f"moved-{uuid.uuid4()}")
        shutil.copytree(self.projects, moved)
        self.run("import", moved)

    def holding(self, *texts):
        """Which of the texts are in a file of runglass's, or packed in the store's log."""
        from runglass.store import log

        content = [
            path.read_bytes()
            for path in self.home.data.rglob("*")
            if path.is_file() and path != self.home.config_file
        ]
        db = open_sqlite(self.home.store)
        content += [
            repr(log.unpack(body)).encode()
            for (body,) in db.rows("SELECT body FROM log WHERE kind = 'facts'")
        ]
        db.close()
        return [text for text in texts if any(text.encode() in each for each in content)]


@pytest.fixture
def machine(home):
    return Machine(home)
