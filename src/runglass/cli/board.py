"""The live board as text and as JSON, for `status`, `top` and `wait`."""

import time
from collections.abc import Iterator
from typing import Any

import msgspec

from runglass import clock, limits
from runglass.cli.context import opened
from runglass.cli.output import Column
from runglass.home import Home
from runglass.launch import collector_runs
from runglass.live import words
from runglass.live.model import Board, Card
from runglass.pricing.money import units
from runglass.reports.runs import run_row
from runglass.reports.words import duration, percent, tokens
from runglass.runs.model import OPEN
from runglass.store.runs import StoredRun

COLUMNS = (
    Column("Run", spare=3),
    Column("State"),
    Column("Project", least=10),
    Column("Task", least=8, spare=5),
    Column("Now", least=21),
    Column("Plan", right=True, spare=6),
    Column("Time", right=True),
    Column("Outlook", spare=4),
    Column("Left", least=11, spare=1),
    Column("Cost", right=True, spare=2),
    Column("Context", right=True, spare=7),
    Column("Agent", spare=8),
    Column("Where"),
)


def ticks(home: Home) -> Iterator[int]:
    """The time, again and again. Where no collector keeps the store current, this does."""
    caught_up_at = clock.now()
    while True:
        yield clock.now()
        time.sleep(limits.POLL_S)
        if clock.now() - caught_up_at >= limits.TICK_S * 1000 and not collector_runs(home.data):
            with opened():
                caught_up_at = clock.now()


def state(card: Card) -> str:
    return "stuck" if card.run.stuck and card.run.state == "running" else card.run.state


def now_doing(card: Card) -> str:
    return words.why_stuck(card.run) if state(card) == "stuck" else words.doing(card.run)


def elapsed(card: Card, now: int) -> str:
    """Its active time, or how long it has been waiting this time."""
    run = card.run
    return duration(
        max(0, now - run.waits[-1].started_at if run.state == "waiting" else run.active_ms) // 1000
    )


def context(card: Card) -> str:
    used, window = card.run.context_tokens, card.run.context_window
    return "" if used is None else percent(used / window) if window else tokens(used)


def details(card: Card) -> str:
    run = card.run
    parts = (
        words.task(card),
        words.agent_name(run.agent),
        f"plan {words.plan(run)}" if run.plan_total else "",
        f"context {context(card)}" if run.context_tokens else "",
        card.terminal,
        f"run {run.id[:8]}",
    )
    return " · ".join(filter(None, parts))


def headline(card: Card, now: int) -> str:
    parts = (
        now_doing(card),
        elapsed(card, now),
        words.remaining(card),
        words.cost(card) if card.tokens else "",
    )
    return f"{state(card):<9} {words.project_name(card.project)}: {' · '.join(filter(None, parts))}"


def row(card: Card, now: int) -> list[str]:
    run, forecast = card.run, card.forecast
    left = (forecast.outlook, forecast.range_text) if forecast else ("", "")
    return [
        *(run.id[:8], state(card), words.project_name(card.project), words.task(card), now_doing(card)),
        *(words.plan(run), elapsed(card, now), *left, words.cost(card), context(card)),
        *(words.agent_name(run.agent), card.terminal or ""),
    ]


def summary(board: Board, home: Home) -> str:
    if home.paused.exists():
        return f"Paused until `runglass resume` · today {words.today(board)}"
    waiting = f"{board.waiting} waiting for you" if board.waiting else ""
    running = f"{board.running} running" if board.running else ""
    return (
        f"{', '.join(filter(None, (waiting, running))) or 'Nothing is running'} · today {words.today(board)}"
    )


def footer(board: Board) -> list[str]:
    return [
        *map(words.budget_line, board.budgets),
        *(words.limit_line(each, board.now) for each in board.limits),
    ]


def card_json(card: Card) -> dict[str, Any]:
    """The fields of `runs --json`, and what only the live view has."""
    run = card.run
    cost = None if card.cost_usd is None else units(card.cost_usd)
    spend = (run.responses or card.tokens, card.tokens, cost, card.unpriced, card.lower_bound)
    return msgspec.structs.asdict(
        run_row(StoredRun(run, card.session, card.member, card.project, *spend))
    ) | {
        "forecast": card.forecast,
        "activity": run.activity if run.state == "running" else None,
        "waiting_for": run.waits[-1].reason if run.state == "waiting" else None,
        "stuck": run.stuck if run.state == "running" else None,
        "ended_by": None if run.state in OPEN else run.sign,
        "responses": run.responses,
        "context_tokens": run.context_tokens,
        "context_window": run.context_window,
        "effort": run.effort,
        "terminal": card.terminal,
    }


def board_json(board: Board) -> dict[str, Any]:
    def dated(fields: dict[str, Any]) -> dict[str, Any]:
        return {k: clock.iso(v) if k.endswith("_at") and v is not None else v for k, v in fields.items()}

    return {
        "runs": [card_json(card) for card in board.cards],
        "ended": [card_json(card) for card in board.ended],
        "running": board.running,
        "waiting": board.waiting,
        "today": {"cost_usd": board.today_usd, "lower_bound": board.today_lower_bound},
        "budgets": board.budgets,
        "limits": [
            dated(msgspec.structs.asdict(limit)) | {"age_s": max(0, board.now - limit.read_at) / 1000}
            for limit in board.limits
        ],
    }
