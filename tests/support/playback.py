"""Plays a Claude Code recording back into a real spool and store, one hook at a time."""

import json
import os
from datetime import datetime
from pathlib import Path

from runglass import clock
from runglass.capture import spool
from runglass.collector.catch_up import catch_up
from runglass.collector.search import usual_folders
from runglass.config import load_config
from runglass.emit import record_of
from runglass.ledger.rebuild import rederive_all
from runglass.pricing.table import bundled
from runglass.runs.present import present
from runglass.store.database import LOCAL
from runglass.store.runs import chosen_runs
from runglass.store.selection import Selection
from tests.support.recorded import RECORDINGS, hook_rows

NAMES = sorted(path.parent.name for path in RECORDINGS.glob("*/expected.json"))
_RECORDED_IN = "/home/dev/.claude/"
_CHOICES = {"prompts": False, "minimal": False, "reporters": [], "raw": []}


def _written_by(lines, at):
    """How many of a file's lines are dated `at` or earlier."""
    for count, line in enumerate(lines):
        if (time := json.loads(line).get("timestamp")) and clock.to_ms(datetime.fromisoformat(time)) > at:
            return count
    return len(lines)


class Playback:
    def __init__(self, home, db, name):
        self.home, self.db, self.name = home, db, name
        self.config = load_config(home)
        self.folder = Path(os.environ["CLAUDE_CONFIG_DIR"])
        source = RECORDINGS / name
        self.expected = json.loads((source / "expected.json").read_text())
        self.files = {
            str(path.relative_to(source)): path.read_bytes().splitlines(keepends=True)
            for path in sorted(source.glob("projects/**/*.jsonl*"))
        }
        self.written = dict.fromkeys(self.files, 0)
        self.hooks = [(row["t_ns"] // 10**6, row["payload"]) for row in hook_rows(name)]
        self.now = self.hooks[-1][0]

    def write(self, file, lines):
        """Lets a transcript grow to this many lines."""
        if file in self.files and lines > self.written[file]:
            (self.folder / file).parent.mkdir(parents=True, exist_ok=True)
            with (self.folder / file).open("ab") as transcript:
                transcript.writelines(self.files[file][self.written[file] : lines])
            self.written[file] = lines

    def write_all(self):
        for file, lines in self.files.items():
            self.write(file, len(lines))
        self.take_in(usual_folders(self.config))

    def live(self, without=(), transcripts=True):
        """Yields each hook's payload once it is in the store, with the transcripts as they then were."""
        for (at, payload), length in zip(self.hooks, self.expected["transcript_lines_at_hook"], strict=True):
            self.now = at
            own = payload["transcript_path"].removeprefix(_RECORDED_IN)
            measured = payload.get("agent_transcript_path", own).removeprefix(_RECORDED_IN)
            for file, lines in self.files.items() if transcripts else ():
                if file == measured:
                    self.write(file, length or 0)
                elif "/subagents/" in file and not self._ends_later(file, at):
                    self.write(file, _written_by(lines, at))
            if payload["hook_event_name"] not in without:
                sent = payload | {"transcript_path": str(self.folder / own)}
                self.send(sent, at)
                yield sent

    def _ends_later(self, file, at):
        """A subagent's last lines are dated before they are written, so its own hook says when they were."""
        soon = [payload for time, payload in self.hooks if at <= time < at + 200]
        return any(payload.get("agent_transcript_path", "").endswith(file) for payload in soon)

    def send(self, payload, at):
        if record := record_of("claude_code", payload, at, _CHOICES, str(self.home.data)):
            record["client"] = {"unattended": self.name.startswith("headless")}
            spool.append(self.home.spool, record)
        self.take_in([])

    def take_in(self, folders):
        catch_up(self.home, self.config, self.db, bundled(), folders)

    def derive_again(self):
        with self.db.transaction():
            rederive_all(self.db, LOCAL, bundled())

    def runs(self, after_ms=0):
        """Oldest first, as they stand that long after the latest hook."""
        found = reversed(chosen_runs(self.db, Selection(), "latest", None))
        return [present(each.run, self.now + after_ms) for each in found]
