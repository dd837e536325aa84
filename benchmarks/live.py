"""How soon a hook shows in the live view, and what the collector and the status line cost.

Twenty sessions each make a tool call every two seconds: they append its lines to their transcripts and run
the hook command that `setup` writes, before and after it. A viewer follows the collector's event stream and
asks `/api/v1/now` after each message. A delay is the time from starting a call's first hook until an answer
counts that call. It is measured in short runs, late in long runs, and with a large store. A collector reads
each run once as its first hook comes, so each session's first call is timed apart.

The idle collector is that of the large store, once its runs have stopped: its processor time over a minute,
and its resident memory. `statusline` runs with twenty open runs, as the command and as Claude Code starts
it, in turns with `python -c pass` of the same environment.
"""

import heapq
import json
import os
import random
import statistics
import subprocess
import sys
import threading
import time
import uuid
from contextlib import closing
from pathlib import Path

import httpx
import psutil
from harness import RUNGLASS, figure, p95, parser, scratch_home
from heavy import fill, mark_derived

from runglass import clock, limits
from runglass.capture import spool
from runglass.collector import control
from runglass.emit import record_of
from runglass.home import Home
from runglass.install import launcher
from runglass.store.sqlite import open_sqlite
from runglass.web.signin import token_of

SESSIONS, CALL_EVERY_S = 20, 2.0
CHOICES = {"prompts": False, "minimal": False, "reporters": [], "raw": []}


class Agent:
    """One session in one run."""

    def __init__(self, home: Home) -> None:
        self.home, self.id, self.turn = home, str(uuid.uuid4()), str(uuid.uuid4())
        self.transcript = Path(os.environ["CLAUDE_CONFIG_DIR"], "projects", "shop", f"{self.id}.jsonl")
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        self.calls = 0
        self.unwritten = ""  # The transcript stays a line behind, so that only the hook can show a call.
        self.unseen: dict[int, float] = {}  # When each call's hook was started.

    def payload(self, name: str, **fields: object) -> dict:
        known = {"session_id": self.id, "prompt_id": self.turn, "transcript_path": str(self.transcript)}
        return {"hook_event_name": name, "cwd": os.environ["HOME"], **known, **fields}

    def write(self, at: int, kind: str, message: dict) -> None:
        line = {"type": kind, "uuid": str(uuid.uuid4()), "sessionId": self.id, "promptId": self.turn}
        line |= {"cwd": os.environ["HOME"], "timestamp": clock.iso(at), "message": message}
        with self.transcript.open("a") as file:
            file.write(self.unwritten)
        self.unwritten = json.dumps(line) + "\n"

    def step(self, at: int, starts: bool) -> dict:
        """Writes the start or the end of a call to the transcript, and returns its hook's payload."""
        self.calls += starts
        key = f"toolu_{self.id}_{self.calls}"
        file = {"file_path": f"{os.environ['HOME']}/src/part{self.calls % 40}.py"}
        name, given = (("Read", file), ("Edit", file), ("Bash", {"command": "pytest"}))[self.calls % 3]
        call = {"tool_name": name, "tool_input": given, "tool_use_id": key}
        if not starts:
            self.write(at, "user", {"content": [{"type": "tool_result", "tool_use_id": key}]})
            return self.payload("PostToolUse", duration_ms=900, **call)
        usage = {"input_tokens": 5, "output_tokens": 200, "cache_read_input_tokens": 50_000}
        message = {
            "id": f"msg_{key}",
            "model": "claude-sonnet-4-6",
            "stop_reason": "tool_use",
            "usage": usage,
        }
        message["content"] = [{"type": "tool_use", "id": key, "name": name, "input": given}]
        self.write(at, "assistant", message)
        return self.payload("PreToolUse", **call)

    def spool(self, payload: dict, at: int) -> None:
        spool.append(self.home.spool, record_of("claude_code", payload, at, CHOICES, str(self.home.data)))

    def begin(self, calls: int) -> None:
        """A run that has made so many calls by now."""
        at = clock.now() - calls * 2000 - 1000
        self.write(at, "user", {"content": "Fix the tests"})
        self.spool(self.payload("UserPromptSubmit", prompt="Fix the tests"), at)
        for half in range(2 * calls):
            at += 1000
            self.spool(self.step(at, half % 2 == 0), at)


class Viewer(threading.Thread):
    def __init__(self, home: Home, port: int, agents: list[Agent]) -> None:
        super().__init__(daemon=True)
        headers = {"Authorization": f"Bearer {token_of(home)}"}
        self.http = httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=120, trust_env=False
        )
        self.agents, self.delays, self.done = agents, [], False

    def calls(self) -> dict[str, int]:
        cards = self.http.get("/api/v1/now").raise_for_status().json()["cards"]
        return {card["run"]["session_id"]: card["run"].get("tool_calls", 0) for card in cards}

    def run(self) -> None:
        with self.http.stream("GET", "/events") as stream:
            for _ in stream.iter_raw():
                if self.done:
                    return
                shown, now = self.calls(), time.perf_counter()
                for agent in self.agents:
                    for call in [call for call in list(agent.unseen) if call <= shown.get(agent.id, 0)]:
                        self.delays.append((now - agent.unseen.pop(call)) * 1000)


def work(agents: list[Agent], seconds: float) -> None:
    command, chance, hooks = launcher.hook_command("claude_code"), random.Random(1), []
    start = time.perf_counter()
    due = sorted((chance.random() * CALL_EVERY_S, n, True) for n in range(len(agents)))
    while due:
        at, n, starts = heapq.heappop(due)
        time.sleep(max(0.0, start + at - time.perf_counter()))
        payload = json.dumps(agents[n].step(clock.now(), starts)).encode()
        if starts:
            agents[n].unseen[agents[n].calls] = time.perf_counter()
        hook = subprocess.Popen(command, shell=True, stdin=subprocess.PIPE)
        hook.stdin.write(payload)
        hook.stdin.close()
        hooks.append(hook)
        if at < seconds:
            heapq.heappush(due, (at + chance.uniform(0.25, 0.75) * CALL_EVERY_S, n, not starts))
    for hook in hooks:
        hook.wait()


def until(condition) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("The live view never showed what was sent.")
        time.sleep(0.1)


def busy(home: Home, name: str, lengths: list[int], seconds: float) -> list[Agent]:
    launcher.install()
    agents = [Agent(home) for _ in lengths]
    for agent, calls in zip(agents, lengths, strict=True):
        agent.begin(calls)
    subprocess.run([RUNGLASS, "status"], check=True, stdout=subprocess.DEVNULL)
    running = control.start(home)
    viewer, collector = Viewer(home, running.port, agents), psutil.Process(running.pid)
    until(lambda: viewer.calls() == {agent.id: agent.calls for agent in agents})
    viewer.start()
    work(agents, 0)
    until(lambda: not any(agent.unseen for agent in agents))
    figure(f"{name}: a new collector's first hooks, at worst", max(viewer.delays), "ms")
    viewer.delays.clear()
    collector.cpu_percent()
    work(agents, seconds)
    used = collector.cpu_percent()
    until(lambda: not any(agent.unseen for agent in agents))
    viewer.done = True
    agents[0].spool(agents[0].step(clock.now(), True), clock.now())  # The viewer leaves at its next message.
    viewer.join()
    figure(f"hook to live view, {name}, p95", p95(viewer.delays), "ms", "target", 100)
    figure("  median", statistics.median(viewer.delays), "ms")
    figure("  the collector's share of a core", used, "%")
    return agents


def statusline(agent: Agent, repeat: int) -> None:
    ways = {
        "statusline": [RUNGLASS, "statusline"],
        "statusline in Claude Code": [launcher.SHELL, launcher.folder() / "statusline"],
        "bare": [sys.executable, "-c", "pass"],
    }
    reading = {"five_hour": {"used_percentage": 20, "resets_at": time.time() + 3600}}
    given = json.dumps({"session_id": agent.id, "rate_limits": reading}).encode()
    times: dict[str, list[float]] = {name: [] for name in ways}
    for name, command in [*ways.items()] * repeat:
        start = time.perf_counter()
        subprocess.run(command, input=given * ("Claude" in name), check=True, stdout=subprocess.DEVNULL)
        times[name].append((time.perf_counter() - start) * 1000)
    bare = statistics.median(times.pop("bare"))
    for name, each in times.items():
        figure(name, statistics.median(each), "ms", "bare interpreter", bare)


def killed(home: Home, repeat: int) -> None:
    viewer, times = Viewer(home, control.start(home).port, []), []
    for n in range(repeat):
        agent = Agent(home)
        with subprocess.Popen(["sleep", "600"]) as client:
            subprocess.run(
                [RUNGLASS, "emit", "--source", "claude_code"],
                input=json.dumps(agent.payload("UserPromptSubmit", prompt="Go")).encode(),
                env=os.environ | {"CLAUDE_PID": str(client.pid)},
            )
            until(lambda id=agent.id: id in viewer.calls())
            time.sleep((limits.EAGER_FOR_S + n / repeat) * (n > 0))  # At different moments of a slow tick.
            client.kill()
            start = time.perf_counter()
            until(lambda id=agent.id: id not in viewer.calls())
            times.append(time.perf_counter() - start)
    figure("a killed client is noticed, at worst", max(times), "s", "target", 3)


def idle(home: Home, agents: list[Agent], seconds: float) -> None:
    collector = psutil.Process(control.start(home).pid)
    for agent in agents:
        agent.spool(agent.payload("Stop"), clock.now())
    time.sleep(min(seconds, limits.LIVELY_S + 1))
    collector.cpu_percent()
    time.sleep(seconds)
    figure("idle collector, share of a core", collector.cpu_percent(), "%", "target", 0.5)
    figure("idle collector, memory", collector.memory_info().rss / 1e6, "MB", "target", 100)


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    seconds, long, longest, requests = (0, 10, 100, 2_000) if quick else (20, 2_000, 20_000, 500_000)
    with scratch_home() as home:
        agents = busy(home, "short runs", [0] * SESSIONS, seconds)
        statusline(agents[0], 5 if quick else 100)
        killed(home, 1 if quick else 4)
    with scratch_home() as home:
        busy(home, f"all runs past {long:,} calls", [long] * SESSIONS, seconds)
    with scratch_home() as home:
        busy(home, f"one run past {longest:,} calls", [longest] + [0] * (SESSIONS - 1), seconds)
    with scratch_home() as home:
        with closing(open_sqlite(home.store)) as db:
            fill(db, requests)
            mark_derived(db)
        agents = busy(home, f"{requests:,} stored requests", [0] * SESSIONS, seconds)
        idle(home, agents, 1 if quick else 60)


if __name__ == "__main__":
    main()
