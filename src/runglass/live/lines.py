"""The board as one line: for each open session's own status line, and for anywhere else."""

import re

from runglass import limits
from runglass.agents import AGENTS
from runglass.live import words
from runglass.live.model import Board, Card, Limit
from runglass.reports.words import percent


def lines(board: Board) -> dict[str, str]:
    """By session id. The line under "" is about the run that needs the user most."""
    totals = _totals(board)
    found = {"": " | ".join([*_everything(board), *totals])}
    for card in reversed(board.cards):
        others = board.waiting - (card.run.state == "waiting")
        calls = [f"{others} other{' needs' if others == 1 else 's need'} you"] if others else []
        found[card.run.session_id] = " | ".join([_run(card), *calls, *totals])
    return found


def _everything(board: Board) -> list[str]:
    if not board.cards:
        return ["idle"]
    first = board.cards[0]
    more = {"waiting": board.waiting, "running": board.running}
    more[first.run.state] -= 1
    rest = ", ".join(f"+{count} {state}" for state, count in more.items() if count)
    return [f"{_inert(words.project_name(first.project))}: {_run(first)}", *([rest] if rest else [])]


def _inert(name: str) -> str:
    """tmux reads `#[…]` in a command's output, and shells read `%` and `$(…)` in a prompt."""
    return re.sub(r"[^\w. -]", "_", name[: limits.STATUSLINE_NAME_CHARS])


def _run(card: Card) -> str:
    run = card.run
    parts = [
        f"stuck: {words.why_stuck(run)}" if run.stuck and run.state == "running" else words.doing(run),
        words.plan(run),
        words.roughly(run.active_ms) if run.active_ms >= 60_000 else "",
        words.remaining(card),
        words.cost(card) if card.tokens else "",
    ]
    return " · ".join(filter(None, parts))


def _totals(board: Board) -> list[str]:
    over = [
        f"{budget.period} budget exceeded" for budget in board.budgets if budget.spent_usd > budget.budget_usd
    ]
    several = len({limit.agent for limit in board.limits}) > 1
    windows = " · ".join(_limit(limit, board.now, several) for limit in board.limits)
    return [f"today {words.today(board)}", *over, *([windows] if windows else [])]


def _limit(limit: Limit, now: int, named: bool) -> str:
    minutes = limit.window_minutes
    window = f"{minutes / 1440:g}d" if minutes >= 1440 else f"{minutes / 60:.3g}h"
    parts = [AGENTS[limit.agent][0] if named else "", window, percent(limit.used_percent / 100)]
    if now - limit.read_at >= limits.SILENT_MS:
        parts.append(f"({words.roughly(now - limit.read_at)} ago)")
    elif limit.reached_at is not None:
        parts.append(f"(full in {words.roughly(limit.reached_at - now)})")
    return " ".join(filter(None, parts))
