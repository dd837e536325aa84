"""Reads a table of runs (`runs.jsonl.gz`) as the facts that the ledger would hold of them."""

import gzip
import json
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from runglass.agents.claude_code.tools import ACTIONS
from runglass.clock import to_ms
from runglass.facts.events import Prompt
from runglass.facts.model import Request, ToolCall
from runglass.forecast.forecaster import Forecaster, checkpoints
from runglass.forecast.prior import Prior
from runglass.forecast.replay import in_order
from runglass.forecast.trace import Trace, trace_of
from runglass.runs.model import Run, RunFacts, Wait

_PROMPT_FIELDS = ("category", "chars", "words", "lines", "question", "has_code", "images", "slash")


def _calls(steps: list[dict[str, Any]], start: int) -> list[ToolCall]:
    """The table has no call ids, so an end belongs to the earliest open call of its tool and class."""
    calls: list[ToolCall] = []
    open_calls: dict[object, deque[ToolCall]] = defaultdict(deque)
    for step in steps:
        at, tool = start + round(step["t"] * 1000), step.get("tool")
        waiting = open_calls[tool, step.get("command_class")]
        if step["kind"] == "tool_start":
            action = ACTIONS.get(tool, "other")
            calls.append(ToolCall(str(len(calls)), at, tool, action, command_class=step.get("command_class")))
            waiting.append(calls[-1])
        elif step["kind"] == "tool_end" and waiting:
            call = waiting.popleft()
            call.ended_at, call.failed = at, step.get("ok") is False
            call.plan_done, call.plan_total = step.get("plan_done"), step.get("plan_total")
    return calls


def trace(row: dict[str, Any]) -> Trace:
    """`hindsight` is never read."""
    start = to_ms(datetime.fromisoformat(row["start"]))
    end = start + round(row["duration_s"] * 1000)
    calls = _calls(row["steps"], start)
    shape = {name: value for name in _PROMPT_FIELDS if (value := row["prompt"].get(name)) is not None}
    run = Run("", "claude_code", row["session"], start, end, row["outcome"], end, Prompt(**shape))
    run.waits = [Wait(call.at, call.ended_at, "question") for call in calls if call.action == "ask"]
    replies = [step for step in row["steps"] if step["kind"] == "response"]
    requests = [Request("", start + round(step["t"] * 1000), "") for step in replies]
    before = Run("", run.agent, run.session_id, 0, 0, "finished", context_tokens=row.get("context_tokens"))
    return trace_of(RunFacts(run, [], calls, requests), row["project"], before)


def read(table: Path) -> list[dict[str, Any]]:
    with gzip.open(table, "rt", encoding="utf-8-sig") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def by_user(rows: list[dict[str, Any]]) -> dict[str, list[int]]:
    """Each user's rows, by their place in the table."""
    numbers = defaultdict(list)
    for number, row in enumerate(rows):
        numbers[row["user"]].append(number)
    return dict(numbers)


def predictions(rows: list[dict[str, Any]], numbers: list[int], prior: Prior) -> Iterator[dict[str, Any]]:
    """One user's forecasts at every checkpoint, starting with no history."""
    traces, forecaster = [trace(rows[number]) for number in numbers], Forecaster(prior)
    for index in in_order(traces, forecaster.learn):
        moments = forecaster.follow(traces[index])
        for elapsed_s in checkpoints(rows[numbers[index]]["duration_s"]):
            quantiles = [round(seconds, 3) for seconds in forecaster.quantiles(moments, elapsed_s)]
            yield {"run": numbers[index], "elapsed_s": elapsed_s, "quantiles": quantiles}


def write(path: Path, lines: Iterable[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(line) + "\n" for line in lines)
