"""Runs hooks the way an agent does: the command that `setup` writes, through a shell."""

import json
import subprocess

import pytest


class Hook:
    def __init__(self, home):
        from runglass.install import launcher

        launcher.install()
        self.home, self.command = home, launcher.hook_command("claude_code")

    def start(self, **options):
        pipe = subprocess.PIPE
        return subprocess.Popen(
            self.command, shell=True, **{"stdin": pipe, "stdout": pipe, "stderr": pipe, **options}
        )

    def feed(self, content, **options):
        """Whatever goes in, nothing comes out and the command succeeds."""
        with self.start(**options) as process:
            assert process.communicate(content, timeout=120) == (b"", b"")
        assert process.returncode == 0

    def send(self, name="Stop", **fields):
        self.feed(self.payload(name, **fields))

    @staticmethod
    def payload(name="Stop", **fields):
        return json.dumps({"session_id": "s1", "cwd": "/srv/app", "hook_event_name": name, **fields}).encode()

    def records(self):
        file = self.home.spool / "events.jsonl"
        return [json.loads(line) for line in file.read_bytes().splitlines() if line] if file.exists() else []

    def dropped(self):
        from runglass.capture import spool

        return spool.dropped(self.home.spool)

    def configure(self, text):
        self.home.config_file.write_text(f"{text}\n[collector]\nautostart = false\nport = 0\n")


@pytest.fixture
def hook(home):
    return Hook(home)
