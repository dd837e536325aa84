"""Writes Claude Code transcripts line by line, and reads them into a real store."""

import json
import os
from contextlib import closing
from pathlib import Path
from uuid import NAMESPACE_URL, uuid5

from runglass import clock
from runglass.collector.catch_up import catch_up
from runglass.collector.search import usual_folders
from runglass.config import load_config
from runglass.facts.model import BUCKETS
from runglass.pricing.table import load_prices
from runglass.reports.amounts import Tally, tallies
from runglass.store import settings
from runglass.store.selection import Selection
from runglass.store.sqlite import open_sqlite

START = 1_796_000_000_000
MODEL = "claude-sonnet-4-6"


def projects():
    return Path(os.environ["CLAUDE_CONFIG_DIR"], "projects")


class Transcript:
    """Each line is a minute after the last. Each method returns the transcript."""

    def __init__(self, session="one", cwd="/srv/shop", start=START):
        self.session, self.cwd, self.at, self.lines = session, cwd, start, []
        self.path = projects() / "-srv-shop" / f"{session}.jsonl"

    def line(self, kind, **fields):
        self.at += 60_000
        self.name = uuid5(NAMESPACE_URL, f"{self.session}{self.at}")
        known = {"type": kind, "uuid": str(self.name), "timestamp": clock.iso(self.at), "cwd": self.cwd}
        self.lines.append(known | {"sessionId": self.session} | fields)
        return self

    def prompt(self, text="Fix it", **fields):
        return self.line("user", message={"role": "user", "content": text}, **fields)

    def response(self, input=100, output=10, id=None, stop="end_turn", content=None, model=MODEL, **fields):
        message = {
            "id": id or f"msg_{self.session}_{self.at:020}",
            "model": model,
            "stop_reason": stop,
            "content": content or [{"type": "text", "text": "Done."}],
            "usage": {"input_tokens": input, "output_tokens": output},
        }
        return self.line("assistant", message=message, **fields)

    def tool(self, name="Bash", **given):
        id = f"toolu_{self.session}_{self.at:020}"
        self.response(stop="tool_use", content=[{"type": "tool_use", "id": id, "name": name, "input": given}])
        return self.line("user", message={"content": [{"type": "tool_result", "tool_use_id": id}]})

    def turn(self, input=100):
        return self.prompt().response(input)

    def total(self, input, output, model=MODEL):
        used = {model: {"inputTokens": input, "outputTokens": output}}
        self.lines.append({"type": "cost-state", "sessionId": self.session, "modelUsage": used})
        return self

    def fork(self, session, marked=True):
        """With `marked`, copied responses name the session that made them, as newer clients write them."""
        fork = Transcript(session, self.cwd, self.at)
        for line in self.lines:
            made = {"requestSessionId": self.session} if marked and line["type"] == "assistant" else {}
            if line["type"] != "cost-state":
                fork.lines.append(made | line | {"sessionId": session})
        return fork

    def content(self):
        return b"".join(json.dumps(line).encode() + b"\n" for line in self.lines)

    def save(self, content=None):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(self.content() if content is None else content)
        return self


def take_in(home):
    with closing(open_sqlite(home.store)) as db:
        config = load_config(home)
        return catch_up(home, config, db, load_prices(home, config), usual_folders(config))


def totals(home):
    take_in(home)
    with closing(open_sqlite(home.store)) as db:
        return Tally(tallies(db, Selection()).values()).fields()


def tokens(home):
    found = totals(home)
    return {bucket: found[bucket] for bucket in BUCKETS}


def by_session(home, measure="SUM(input)", table="spend"):
    take_in(home)
    with closing(open_sqlite(home.store)) as db:
        sql = f"SELECT session_id, {measure} FROM {table} JOIN sessions ON sessions.id = session GROUP BY 1"
        return dict(db.rows(sql))


def skipped(home):
    with closing(open_sqlite(home.store)) as db:
        return settings.counts(db)
