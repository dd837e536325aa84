"""The delay that hooks add to one tool call of the real Claude Code client.

One `claude -p` session runs for each kind of hook, against the mock API and in a home of its own. runglass's
hooks are those that `setup` installs, with the collector running; the others stand on PreToolUse and
PostToolUse. The mock answers one session at a time, in shuffled order, with a call of Read, and times how
long the next request takes to come. So all kinds meet the same machine. A kind's delay is the median, over
the rounds, of its time less that of the session without hooks.

Between two calls the model "thinks" for `--think` seconds, far less than a real one does. An asynchronous
hook does its work then, so the processor time of one hook is printed too.

The ten reporters are nine webhooks that answer and one that never does. The run fails unless every event
reached the nine.
"""

import json
import os
import random
import resource
import statistics
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

from harness import ROOT, figure, p95, parser, scratch_home

from runglass.collector import control
from runglass.install import launcher

sys.path.append(str(ROOT))
from tests.rigs.claude_code import Claude
from tests.support.receiver import Receiver
from tests.support.waiting import until

NONE, CAT, ASYNC_CAT, PYTHON = "no hook", "synchronous cat", "asynchronous cat", "synchronous Python"
OURS, REPORTING = "runglass", "runglass with ten reporters"
OTHERS = {
    CAT: {"command": "cat >/dev/null"},
    ASYNC_CAT: {"command": "cat >/dev/null", "async": True},
    PYTHON: {"command": f"'{sys._base_executable}' -c 'import json, sys; json.load(sys.stdin)'"},
}
WARM_UP = 5
PROMPT = "Read the files"


class Session:
    """A client whose every request waits in the mock until `call` lets it through."""

    def __init__(self, stack, kind, calls, reporters):
        config = "[collector]\nport = 0\n" + (reporters if kind == REPORTING else "")
        home = stack.enter_context(scratch_home(config))
        self.rig = rig = Claude(home.data.parent)
        stack.callback(rig.model.close)
        if kind in OTHERS:
            file, entry = rig.config / "settings.json", [{"hooks": [{"type": "command", **OTHERS[kind]}]}]
            hooks = {"PreToolUse": entry, "PostToolUse": entry}
            file.write_text(json.dumps(json.loads(file.read_text()) | {"hooks": hooks}))
        elif kind != NONE:
            rig.setup()
            control.start(home)
        self.asked, self.allowed = threading.Semaphore(0), threading.Semaphore(0)
        self.steps = [*map(self.reading, range(calls)), {"text": "Done.", "before": self.wait}]
        rig.model.scripts[PROMPT] = list(self.steps)
        self.client = stack.enter_context(rig.started(*rig.arguments(PROMPT, ())))
        assert self.asked.acquire(timeout=120), f"the client with {kind} did not start"

    def reading(self, number):
        file = self.rig.project / f"{number}.txt"
        file.write_text(f"line {number}\n")
        return {"tools": [("Read", {"file_path": str(file)})], "before": self.wait}

    def wait(self):
        self.asked.release()
        self.allowed.acquire()

    def call(self):
        self.allowed.release()
        assert self.asked.acquire(timeout=120), "the client sent no further request"

    def finish(self):
        """The milliseconds from each answer to the next request."""
        self.allowed.release()
        self.client.communicate(timeout=120)
        self.rig.hooks_done()
        pairs = zip(self.steps[WARM_UP:], self.steps[WARM_UP + 1 :], strict=False)
        return [1000 * (after["asked_at"] - step["answered_at"]) for step, after in pairs]


def tool_calls(rounds, think):
    calls, shuffled = WARM_UP + rounds, random.Random(1)
    with ExitStack() as stack:
        answering, hanging = (stack.enter_context(closing(Receiver().listen())) for _ in range(2))
        ended = threading.Event()
        stack.callback(ended.set)
        hanging.answer = lambda body: ended.wait() and None
        urls = [*(f"{answering.url}{number}" for number in range(9)), hanging.url]
        reporters = "".join(f'[[reporters]]\nuse = "webhook"\nurl = "{url}"\n' for url in urls)
        sessions = {kind: Session(stack, kind, calls, reporters) for kind in (NONE, *OTHERS, OURS, REPORTING)}
        until(lambda: len({post.path for post in answering.posts}) == 9)
        for _ in range(calls):
            for kind in shuffled.sample(list(sessions), len(sessions)):
                sessions[kind].call()
                time.sleep(think)
        times = {kind: session.finish() for kind, session in sessions.items()}
        until(lambda: sum(e["hook_event_name"] == "PostToolUse" for e in answering.events()) == 9 * calls)
    return times


def processor_ms(hooks):
    """Of one hook and the shells around it."""
    event = {"session_id": "s", "hook_event_name": "PreToolUse", "cwd": str(Path.cwd()), "tool_name": "Bash"}
    payload = json.dumps(event | {"tool_input": {"command": "git status && make test"}}).encode()
    with scratch_home():
        launcher.install()
        used = []
        for _ in range(hooks + 1):
            subprocess.run(launcher.hook_command("claude_code"), shell=True, input=payload, check=True)
            used.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))
    return 1000 * (used[-1] - used[0]) / hooks


def margin(ordered):
    """Half the width of the median's confidence interval, from the ranks that bound it."""
    rank = max(0, int(len(ordered) / 2 - 0.98 * len(ordered) ** 0.5))
    return (ordered[-1 - rank] - ordered[rank]) / 2


def main():
    options = parser(__doc__)
    options.add_argument("--rounds", type=int, default=120, help="Tool calls for each kind of hook.")
    options.add_argument("--think", type=float, default=0.15, help="Seconds between two tool calls.")
    chosen = options.parse_args()
    os.environ["TZ"] = "UTC"
    times = tool_calls(3 if chosen.quick else chosen.rounds, chosen.think)

    def differences(kind, base):
        return sorted(ours - bare for ours, bare in zip(times[kind], times[base], strict=True))

    def added(kind, base=NONE):
        return statistics.median(differences(kind, base))

    figure("tool call with no hook, median", statistics.median(times[NONE]), "ms")
    for kind in OTHERS:
        figure(f"added by {kind}", added(kind), "ms")
    for kind in (OURS, REPORTING):
        figure(f"added by {kind}", added(kind), "ms", CAT, added(CAT))
    figure("added by the ten reporters alone, one hanging", added(REPORTING, OURS), "ms")
    figure("its margin of error, at 95%", margin(differences(REPORTING, OURS)), "ms")
    figure("tool call with runglass, p95", p95(times[OURS]), "ms", CAT, p95(times[CAT]))
    figure("processor time of one hook", processor_ms(5 if chosen.quick else 100), "ms")


if __name__ == "__main__":
    main()
