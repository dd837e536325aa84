"""The hook: reads one payload, keeps what is allowed, appends it to the spool, and says nothing.

An agent starts this for every event, so it imports only modules that are built into Python or tiny.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` imports `enum`.
import os
import sys
import time

from runglass import limits
from runglass.agents import AGENTS
from runglass.capture import spool
from runglass.capture.choices import load_choices
from runglass.capture.payload import Refused, read_payload
from runglass.capture.policy import policy_in
from runglass.errors import shielded
from runglass.launch import wake_collector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


def main(arguments: list[str]) -> NoReturn:
    """`runglass emit --source AGENT`."""
    with shielded():
        from runglass.home import Home

        home = Home.find()
        run(str(home.config_file), str(home.data), sys.executable, *arguments)
    os._exit(0)


def launched(config_file: str, data: str, python: str, *arguments: str) -> NoReturn:
    """What the launcher calls, with the usual home and the interpreter that can run a collector."""
    with shielded():
        if chosen := os.environ.get("RUNGLASS_HOME"):
            data = os.path.abspath(os.path.expanduser(chosen))
            config_file = os.path.join(data, "config.toml")
        run(config_file, data, python, *arguments)
    os._exit(0)  # Tearing the interpreter down would take a tenth of the whole time.


def _give_up(*_: object) -> NoReturn:
    """The loss is counted like any other, unless that hangs as well."""
    _signal.signal(_signal.SIGALRM, lambda *_: os._exit(0))
    _signal.alarm(1)
    raise Refused("events-that-could-not-be-written-in-time")


def run(config_file: str, data: str, python: str, *arguments: str) -> None:
    at = time.time_ns() // 1_000_000 - (limits.ASYNC_HOOK_PAUSE_MS if "--async" in arguments else 0)
    # Claude Code sends SIGTERM to running hooks when `-p` exits.
    _signal.signal(_signal.SIGTERM, _signal.SIG_IGN)
    _signal.signal(_signal.SIGALRM, _give_up)
    _signal.alarm(limits.EMIT_DEADLINE_S)
    agent = arguments[-1].removeprefix("--source=") if arguments else "claude_code"
    folder = os.path.join(data, "spool")
    if not os.path.isdir(data):
        os.makedirs(data, 0o700, exist_ok=True)

    def count(error: Exception) -> None:
        reason = str(error) if isinstance(error, Refused) else f"events-lost-to-{type(error).__name__}"
        spool.count_dropped(folder, reason)

    with shielded(count):
        payload = read_payload()
        if os.path.exists(os.path.join(data, "paused")):
            return
        choices = load_choices(config_file, data)
        if record := record_of(agent, payload, at, choices, data):
            spool.append(folder, record)
            if choices["autostart"]:
                with shielded():  # The event is safe, and `doctor` reports a collector that does not run.
                    wake_collector(config_file, data, python)


def record_of(
    agent: str, payload: dict[str, Any], at: int, choices: dict[str, Any], data: str
) -> dict[str, Any] | None:
    if agent not in AGENTS:
        raise Refused("payloads-of-an-unknown-source")
    policy = policy_in(data, choices["prompts"], choices["minimal"])
    kept = __import__(f"runglass.agents.{agent}.capture", fromlist=["capture"]).capture(payload, policy)
    if kept is None:
        return None
    event = kept["event"]
    if not event.get("session_id") or not event.get("hook_event_name"):
        raise Refused("payloads-without-a-session-or-an-event")
    record = spool.new_record(agent, event, at) | kept
    if "unreadable" in choices:
        # Hashed or plain, a path could be in the wrong form. The transcript names it later.
        event.get("tool_call", {}).pop("files", None)
    else:
        record["reporters"] = choices["reporters"]
    if choices["raw"]:
        from runglass.capture.reporters import wants

        if wants(choices["raw"], event["hook_event_name"]):
            record["raw"] = spool.to_json(payload).decode()
    return record  # type: ignore[no-any-return]
