"""What the Codex and Gemini rigs share: a model server that follows a script, and a client held to it."""

import json
import os
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil

from tests.support.needs import client, program

DEADLINE_S = 200
KEPT_VARIABLES = ("PATH", "HOME", "TZ", "RUNGLASS_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME")


class Exchange(BaseHTTPRequestHandler):
    """One request. A vendor's subclass has `answer(body)`. As a proxy it refuses everything."""

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        with suppress(ConnectionError):
            self.answer(body)

    def send(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def send_json(self, status, body):
        self.send(status, "application/json", json.dumps(body))

    def send_events(self, events):
        self.send(200, "text/event-stream", "".join(f"data: {json.dumps(event)}\n\n" for event in events))


class Model(ThreadingHTTPServer):
    """Each request takes the next step of the script whose prompt it names last."""

    daemon_threads = True

    def __init__(self, exchange, headers):
        super().__init__(("127.0.0.1", 0), exchange)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.headers = headers
        self.scripts, self.requests, self.bill = {}, [], []
        self.stalled, self.closing = threading.Event(), threading.Event()
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def next_step(self, texts):
        with self._lock:
            steps = next(
                (s for text in reversed(texts) for p, s in self.scripts.items() if p in text and s), None
            )
            step = (
                {"text": "Unscripted."} if not steps else steps[0] if "status" in steps[0] else steps.pop(0)
            )
        if step.get("stall"):
            self.stalled.set()
            self.closing.wait(DEADLINE_S)
            raise ConnectionError
        return step

    def charge(self, cache_writes):
        """Bills one response, with counts that differ from every other's. Returns its number and them."""
        with self._lock:
            n = len(self.bill) + 1
            self.bill.append(
                {
                    "input": 600 * n + 11,
                    "cache_read": 400 * n,
                    "cache_write_5m": 50 * n * cache_writes,
                    "output": 120 + 8 * n,
                }
            )
            return n, self.bill[-1]

    def billed(self):
        return {bucket: sum(each[bucket] for each in self.bill) for bucket in self.bill[0]}

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Rig:
    """A pinned client in a scratch project, with a made-up key. All else it asks for goes to a dead proxy."""

    def __init__(self, name, model, folder, **variables):
        self.program, self.model, self.project = client(name), model, folder / "project"
        self.project.mkdir()
        (folder / "tmp").mkdir()
        (self.project / "app.py").write_text("print('hello')\n")
        subprocess.run([program("git"), "init", "-q", "-b", "main"], cwd=self.project, check=True)
        self.environment = {
            **{name: os.environ[name] for name in KEPT_VARIABLES},
            "TMPDIR": str(folder / "tmp"),
            "SHELL": program("bash"),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "HTTPS_PROXY": model.url,
            "NO_PROXY": "127.0.0.1",
            **variables,
        }

    @contextmanager
    def started(self, *arguments, stdin=subprocess.DEVNULL):
        """The client's process. Whatever it has started ends with the block."""
        with subprocess.Popen(
            [self.program, *arguments],
            cwd=self.project,
            env=self.environment,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    for each in [*psutil.Process(process.pid).children(recursive=True), process]:
                        with suppress(psutil.NoSuchProcess):
                            each.kill()

    def run(self, prompt, *steps, options=(), meanwhile=None):
        """Runs one prompt to its end. At a step that stalls, calls `meanwhile` and then presses Ctrl-C."""
        self.model.scripts[prompt] = list(steps)
        with self.started(*self.arguments(prompt, options)) as process:
            if any(step.get("stall") for step in steps):
                assert self.model.stalled.wait(DEADLINE_S)
                self.model.stalled.clear()
                if meanwhile:
                    meanwhile()
                os.killpg(process.pid, signal.SIGINT)
            out, err = process.communicate(timeout=DEADLINE_S)
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)
