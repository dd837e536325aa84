"""The pinned Claude Code against the mock API: `run` is `claude -p`, `terminal` the interactive one."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.rigs.claude_code.api import Messages
from tests.rigs.scripted import Model, Rig
from tests.support.needs import program
from tests.support.waiting import until

KEY = "sk-ant-made-up-key-for-the-mock-0000000000"


class Claude(Rig):
    def __init__(self, folder):
        model = Model(Messages, {})
        super().__init__(
            "claude",
            model,
            folder,
            ANTHROPIC_API_KEY=KEY,
            ANTHROPIC_BASE_URL=model.url,
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
            CLAUDE_CODE_TMPDIR=str(folder / "tmp"),
        )
        self.environment["PATH"] = f"{Path(self.program).parent}{os.pathsep}{self.environment['PATH']}"
        self.config = Path(self.environment["CLAUDE_CONFIG_DIR"])
        self.config.mkdir(parents=True, exist_ok=True)
        state = {
            "hasCompletedOnboarding": True,
            "hasSeenAutoDefaultNudge": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        (self.config / ".claude.json").write_text(json.dumps(state))
        self.allow("Bash", "Read", "Edit", "Write")

    def allow(self, *tools):
        """Any other tool asks for permission. Auto mode cannot be used: its checks need the real API."""
        file = self.config / "settings.json"
        settings = json.loads(file.read_text()) if file.exists() else {}
        settings["permissions"] = {"defaultMode": "default", "allow": list(tools)}
        file.write_text(json.dumps(settings, indent=2))

    def setup(self, *options):
        """`runglass setup`, with this client as the installed one."""
        command = [sys.executable, "-m", "runglass", "setup", "claude", "--yes", *options]
        done = subprocess.run(command, cwd=self.project, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def arguments(self, prompt, options):
        return ["-p", prompt, "--output-format", "json", *options]

    def hooks_done(self):
        """Waits for the asynchronous hooks, which outlive the client."""
        ours = self.environment["HOME"]

        def is_hook(process):
            with suppress(psutil.Error):
                command = " ".join(process.cmdline())
                return ".runglass/" in command and process.environ().get("HOME") == ours
            return False

        until(lambda: not any(map(is_hook, psutil.process_iter())))

    @contextmanager
    def terminal(self, *options):
        """The interactive client in a tmux server of its own, ready for a prompt."""
        with tempfile.TemporaryDirectory() as short:  # A socket's path holds about 100 bytes.
            terminal = Terminal(self, f"{short}/tmux", options)
            try:
                terminal.wait_for("❯")
                yield terminal
            finally:
                terminal.close()


class Terminal:
    def __init__(self, rig, socket, options):
        self.rig, self.socket = rig, socket
        self.tmux("new-session", "-d", "-x", "160", "-y", "60", "env", rig.program, *options)
        self.process = psutil.Process(int(self.tmux("display-message", "-p", "#{pane_pid}")))

    def tmux(self, *arguments):
        command = [program("tmux"), "-S", self.socket, "-f", "/dev/null", *arguments]
        rig = self.rig
        return subprocess.run(
            command, env=rig.environment, cwd=rig.project, capture_output=True, text=True
        ).stdout

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def wait_for(self, text):
        until(lambda: text in self.screen(), self.screen)

    def key(self, name):
        """A key by tmux's name for it, such as `Enter`, `Escape` or `Up`."""
        self.tmux("send-keys", name)

    def say(self, prompt, *steps):
        """Types a short prompt that differs from all before it. The model answers with the steps."""
        self.rig.model.scripts[prompt] = list(steps)
        self.tmux("send-keys", "-l", prompt)
        self.wait_for(prompt)
        time.sleep(0.5)  # An Enter that comes with the text is taken for part of a paste.
        self.key("Enter")

    def exit(self):
        self.say("/exit")
        until(lambda: not self.tmux("list-sessions"), self.screen)

    def close(self):
        with suppress(psutil.NoSuchProcess):
            for each in [*self.process.children(recursive=True), self.process]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        self.tmux("kill-server")
