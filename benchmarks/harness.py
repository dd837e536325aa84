"""What all benchmarks share: a scratch home, timing, and one way to print a figure."""

import argparse
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from runglass.collector import control
from runglass.home import Home
from runglass.live.waiting import NOTHING_RUNNING

ROOT = Path(__file__).parents[1]
RUNGLASS = str(Path(sys.executable).with_name("runglass"))
PEERS = ROOT / ".tools" / "peers"
AGENTSVIEW = str(PEERS / "venv" / "bin" / "agentsview")
_INHERITED = (
    "CLAUDE",
    "ANTHROPIC",
    "OTEL",
    "CODEX",
    "GEMINI",
    "CURSOR",
    "OPENAI",
    "RUNGLASS",
    "XDG_",
    "TMUX",
)


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    options.add_argument("--quick", action="store_true", help="Small sizes: shows only that it works.")
    return options


@contextmanager
def scratch_home(config: str = "[collector]\nautostart = false\nport = 0\n") -> Iterator[Home]:
    """Points this process and its children away from the real home. A collector started in it is stopped."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="runglass-benchmark-") as folder:
        user = Path(folder, "home")
        user.mkdir()
        for name in before:
            # An installed package has its bytecode.
            if name.startswith(_INHERITED) or name == "PYTHONDONTWRITEBYTECODE":
                del os.environ[name]
        os.environ.update(
            HOME=str(user),
            RUNGLASS_HOME=str(Path(folder, "runglass")),
            CLAUDE_CONFIG_DIR=str(user / ".claude"),
            CODEX_HOME=str(user / ".codex"),
            GEMINI_CLI_HOME=str(user),
        )
        home = Home.find()
        home.create()
        home.config_file.write_text(config)
        try:
            yield home
        finally:
            control.stop(home)
            os.environ.clear()
            os.environ.update(before)


def timed(command: Sequence[object], repeat: int = 1) -> float:
    """The median of the seconds that a command takes."""
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        subprocess.run(
            list(map(str, command)), check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
        )
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def command_ms(command: str, typed: str = "") -> float:
    """One run of `runglass COMMAND`, in the scratch home's folder."""
    start = time.perf_counter()
    done = subprocess.run(
        [RUNGLASS, *command.split()],
        cwd=Path.home(),
        input=typed,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        check=False,
    )
    took = 1000 * (time.perf_counter() - start)
    if done.returncode != (NOTHING_RUNNING if command == "wait" else 0):
        raise SystemExit(f"runglass {command} ended with {done.returncode}.\n{done.stderr}")
    return took


def least_ms(line: str, rounds: int) -> dict[str, float]:
    """The least time of each command of `first; second`. Slow ones run twice, as the cache may be cold."""
    times: dict[str, list[float]] = {command: [] for command in line.split("; ")}
    for _ in range(rounds):
        for command, took in times.items():
            took.append(command_ms(command))
        if all(len(took) > 1 and took[-1] > 1000 for took in times.values()):
            break
    return {command: min(took) for command, took in times.items()}


def p95(values: Sequence[float]) -> float:
    return sorted(values)[math.ceil(len(values) * 0.95) - 1]


def figure(name: str, value: float, unit: str, beside: str = "", theirs: float | None = None) -> None:
    """`beside` names a peer, baseline or target, and `theirs` is its figure. A ratio above 1 is better."""
    line = f"{name:<58}{value:>11,.{0 if value >= 1000 else 2}f} {unit:<8}"
    if theirs is not None:
        above, below = (value, theirs) if unit == "/s" else (theirs, value)
        ratio = f"{above / below:.{2 if above * 10 > below else 3}f}" if below > 0 else "-"
        line += f"{beside}: {theirs:,.{0 if theirs >= 1000 else 2}f} (ratio {ratio})"
    print(line.rstrip(), flush=True)
