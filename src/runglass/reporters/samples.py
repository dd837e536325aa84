"""Made-up events in the shapes of real ones, for `reporters test` and for reporters' own tests."""

import os
from typing import Any

from runglass import clock
from runglass.capture.policy import clean
from runglass.capture.reporters import wants
from runglass.reporters.entries import Configured
from runglass.reporters.notices import envelope
from runglass.reporters.protocol import USAGE, Event

_SESSION = {"agent": "claude_code", "session_id": "sample-session", "project": "example.com/sample/project"}
_MODEL = "claude-sonnet-4-6"
_TOKENS = {"input": 120, "output": 900, "cache_read": 40_000, "cache_write_5m": 2_000, "cache_write_1h": 0}
_SPEND = {**_TOKENS, "cost_usd": 0.03336}
_TOTALS = {**_SPEND, "unpriced_models": [], "lower_bound": False}
_CALL = {
    "tool_name": "Bash",
    "tool_use_id": "toolu_sample",
    "tool_call": {"action": "shell", "command_class": "test"},
}


def _run(state: str, now: int) -> dict[str, Any]:
    return {
        "run_id": f"sample-{now}",
        "state": state,
        "category": "fix",
        "started_at": clock.iso(now - 95_000),
        "ended_at": None if state in ("running", "waiting") else clock.iso(now),
        "active_s": 95.0,
        "waiting_s": 0.0,
        "tool_calls": 1,
        "tool_failures": 0,
        "subagents": 0,
        "compactions": 0,
        "plan_done": None,
        "plan_total": None,
        "tokens": sum(_TOKENS.values()),
        "cost_usd": _SPEND["cost_usd"],
        "lower_bound": False,
        "unpriced": False,
        "branch": "main",
        "model": _MODEL,
        "prompt": None,
    }


def _detail(now: int) -> dict[str, Any]:
    tool = {"id": "toolu_sample", "name": "Bash", "action": "shell", "command_class": "test", "failed": False}
    tool |= {"subagent": None, "child": None}
    request = {"id": "msg_sample", "time": clock.iso(now), "model": _MODEL, **_SPEND, "subagent": None}
    return {
        "tools": [tool | {"started_at": clock.iso(now - 90_000), "ended_at": clock.iso(now - 5_000)}],
        "requests": [request],
    }


def _fields(now: int) -> dict[str, dict[str, Any]]:
    budget = {"agent": None, "period": "day", "budget_usd": 20.0}
    limit = {"window_minutes": 300, "resets_at": clock.iso(now + 3_600_000)}
    return {
        "PostToolUse": {**_CALL, "duration_ms": 85_000},
        "PreToolUse": _CALL,
        "PostToolUseFailure": _CALL,
        "PermissionRequest": {"tool_name": "Bash"},
        "SessionStart": {"source": "startup"},
        "UserPromptSubmit": {"prompt_shape": {"category": "fix", "chars": 24, "words": 5, "lines": 1}},
        "Notification": {"notification_type": "permission_prompt"},
        "Stop": {},
        "StopFailure": {"error": "rate_limit"},
        "SessionEnd": {"reason": "other"},
        "run.finished": _run("finished", now),
        "run.failed": _run("failed", now),
        "run.cancelled": _run("cancelled", now),
        "run.unknown": _run("unknown", now),
        "run.started": _run("running", now),
        "run.resumed": _run("running", now),
        "run.waiting": _run("waiting", now) | {"reason": "permission", "answered": False},
        "run.stuck": _run("running", now) | {"reason": "The same command has failed three times."},
        "session.ended": {**_TOTALS, "requests": 1, "reason": "other"},
        USAGE: {**_TOTALS, "models": [{"model": _MODEL, **_SPEND}]},
        "budget.warning": budget | {"spent_usd": 16.2},
        "budget.exceeded": budget | {"spent_usd": 20.4},
        "limit.warning": limit | {"used_percent": 82.0},
        "limit.reached": limit | {"used_percent": 100.0},
    }


NAMES = tuple(_fields(0))


def sample_event(name: str = NAMES[0], /, detail: bool = False, **fields: Any) -> Event:
    """An event of this name that happens now, marked `"sample": true`. `fields` replace its own."""
    now = clock.now()
    more = _detail(now) if detail and name.startswith("run.") else {}
    session = {"agent": _SESSION["agent"]} if name.startswith(("budget.", "limit.")) else _SESSION
    own = {**session, **_fields(now).get(name, {}), **more, "sample": True}
    return envelope(name, os.urandom(16).hex(), now, own, None) | fields


def misspelt(entry: Configured) -> str | None:
    """Names an item of `events` that has a dot, yet fits no derived event. Hooks can have any name."""
    derived = [name for name in NAMES if "." in name]
    for pattern in entry.common.events:
        if "." in pattern and not any(wants([pattern], name) for name in derived):
            return f"`events` has `{clean(pattern)}`, which fits no event. There are: {', '.join(derived)}."
    return None


def sample_for(entry: Configured) -> Event:
    """A sample that the entry's `events` choose."""
    name = next((name for name in (*NAMES, *entry.common.events) if entry.wants(name)), NAMES[0])
    return sample_event(name, entry.common.detail)
