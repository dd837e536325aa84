"""Tells the agent's process from any other, so that its end can be noticed."""

from __future__ import annotations

import os

from runglass.capture.policy import clean, digest


def _proc(path: str) -> str:
    """A file of Linux's `/proc`; empty on other systems, and when the process is gone."""
    try:
        with open(f"/proc/{path}", "rb") as file:
            return file.read().decode(errors="replace")
    except OSError:
        return ""


def _status(pid: int) -> list[str]:
    """The fields of `/proc/PID/stat` from the third on. The second, a name, may hold anything."""
    return _proc(f"{pid}/stat").rpartition(")")[2].split()


def started(pid: int) -> str:
    """When the process started, in ticks since boot, which no change of the clock moves. Linux only."""
    status = _status(pid)
    return status[19] if status else ""


def host() -> str:
    """Equal for two processes only if a pid means the same to both."""
    boot = _proc("sys/kernel/random/boot_id")
    return digest(boot + os.readlink("/proc/self/ns/pid") if boot else os.uname().nodename, b"")


def terminal(pid: int) -> str:
    if pane := os.environ.get("TMUX_PANE"):
        return clean(f"tmux {pane}")
    status = _status(pid)
    device = int(status[4]) if status else 0
    # Linux numbers its pseudo-terminals from major 136.
    return f"pts/{os.minor(device)}" if device > 0 and os.major(device) == 136 else ""


def client(pid: int, unattended: bool = False) -> dict[str, object]:
    """The fields of `Client`, but for its time."""
    return {
        "pid": pid,
        "started": started(pid),
        "host": host(),
        "terminal": terminal(pid),
        "unattended": unattended,
    }


def starter() -> tuple[int, list[str]]:
    """The nearest ancestor that is not a shell, with its arguments; (0, []) where `/proc` does not tell."""
    pid = os.getppid()
    while status := _status(pid):
        arguments = _proc(f"{pid}/cmdline").rstrip("\0").split("\0")
        if os.path.basename(arguments[0]) not in ("sh", "bash", "dash", "zsh"):
            return pid, arguments
        pid = int(status[1])
    return 0, []
