"""What reporters cost the hook, and how soon a webhook hears of an event.

The hook is the command that `setup` writes, run through a shell and timed from its start to its exit.
Two homes each have a collector: one has no reporter, the other ten, of which one hangs. They take the
hooks in turn, with a pause between, so that both meet the same machine. The delay of a webhook, one of
the ten, runs from the start of the hook's command to the arrival of the whole POST at a server on loopback.
Last, a backlog is put in the spool at once, and timed until the webhook has all of it.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import closing

import tomlkit
from harness import ROOT, figure, p95, parser, scratch_home

from runglass.capture import spool
from runglass.collector import control
from runglass.home import Home
from runglass.install import launcher

sys.path.insert(0, str(ROOT))
from tests.support.receiver import Receiver

PAUSE_S = 0.15
TARGET_MS = 200


def configure(home: Home, reporters: list[dict[str, object]]) -> None:
    home.create()
    settings = {"collector": {"port": 0}, "reporters": reporters}
    home.config_file.write_text(tomlkit.dumps(settings))


def ten_reporters(home: Home, url: str) -> list[dict[str, object]]:
    (home.data / "hangs.py").write_text("import time\ndef report(event, options):\n    time.sleep(10**6)\n")
    files = [{"use": "jsonl", "path": f"events-{n}.jsonl"} for n in range(8)]
    return [{"use": "hangs.py"}, *files, {"use": "webhook", "url": url}]


def payload(n: int) -> dict[str, object]:
    """Runs of twenty tool calls."""
    name = "UserPromptSubmit" if n % 41 == 0 else ("PostToolUse", "PreToolUse")[n % 41 % 2]
    call = {
        "tool_name": "Bash",
        "tool_use_id": f"t{n // 41}-{(n % 41 + 1) // 2}",
        "tool_input": {"command": "ls"},
    }
    fields = {"prompt": "Fix the test"} if n % 41 == 0 else call
    return {
        "hook_event_name": name,
        "session_id": "s",
        "cwd": "/srv/app",
        "prompt_id": f"p{n // 41}",
        **fields,
    }


def hook(home: Home, n: int) -> tuple[float, float]:
    """When it started, and how many milliseconds it took."""
    command, environment = (
        launcher.hook_command("claude_code"),
        os.environ | {"RUNGLASS_HOME": str(home.data)},
    )
    started = time.time()
    subprocess.run(command, shell=True, input=json.dumps(payload(n)).encode(), env=environment, check=True)
    return started, (time.time() - started) * 1000


def wait_for(receiver: Receiver, count: int) -> None:
    deadline = time.monotonic() + 600
    while len(receiver.posts) < count:
        if time.monotonic() > deadline:
            raise SystemExit(f"Only {len(receiver.posts)} of {count} events arrived.")
        time.sleep(0.01)


def measure(plain: Home, busy: Home, receiver: Receiver, count: int) -> None:
    for home in (plain, busy):
        control.start(home)
        hook(home, 0)
    wait_for(receiver, 1)
    time.sleep(3)  # The dashboard and the other reporters are still loading.
    timings: dict[Home, list[tuple[float, float]]] = {plain: [], busy: []}
    for n in range(1, count + 1):
        for home in (plain, busy):
            timings[home].append(hook(home, n))
            time.sleep(PAUSE_S)
    wait_for(receiver, count + 1)
    without, among_ten = ([ms for _, ms in timings[home]] for home in (plain, busy))
    delays = [(post.at - at) * 1000 for post, (at, _) in zip(receiver.posts[1:], timings[busy], strict=True)]
    for name, summary in (("median", statistics.median), ("p95", p95)):
        title = f"Hook with ten reporters, one hanging, {name}"
        figure(title, summary(among_ten), "ms", "with none", summary(without))
    figure("From the hook's start to a webhook, median", statistics.median(delays), "ms")
    figure("From the hook's start to a webhook, p95", p95(delays), "ms", "target", TARGET_MS)


def backlog(home: Home, receiver: Receiver, count: int) -> None:
    receiver.posts.clear()
    hook(home, 0)
    wait_for(receiver, 1)
    started = time.time()
    for n in range(count):
        event = {"hook_event_name": "Notification", "session_id": f"s{n // 200}"}
        spool.append(home.spool, spool.new_record("claude_code", event))
    wait_for(receiver, count + 1)
    figure(
        f"A backlog of {count:,} events to one webhook", count / (receiver.posts[-1].at - started), "a second"
    )


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    with scratch_home() as plain, closing(Receiver().listen()) as receiver:
        busy = Home.at(plain.data.with_name("busy"))
        configure(plain, [])
        busy.create()
        configure(busy, ten_reporters(busy, receiver.url))
        launcher.install()
        try:
            measure(plain, busy, receiver, 10 if quick else 300)
        finally:
            control.stop(busy)
        configure(plain, [{"use": "webhook", "url": receiver.url}])
        backlog(plain, receiver, 300 if quick else 10_000)


if __name__ == "__main__":
    main()
