"""The board in words, so that the terminal and the pages say the same."""

from runglass.agents import AGENTS
from runglass.live.model import Board, Budget, Card, Limit
from runglass.reports.words import duration, money, percent, plain
from runglass.runs.model import Run, Sign
from runglass.runs.stuck import WORDS

_WAITS = {
    "permission": "needs your permission",
    "question": "has a question",
    "plan": "needs its plan approved",
}
_CAUSES: dict[Sign | None, str] = {
    "interrupt": "interrupted",
    "idle": "stopped without finishing",
    "superseded": "replaced by a new prompt",
    "session_start": "its session was restarted",
    "session_end": "its session ended",
    "process_gone": "its process is gone",
    "silence": "silent for too long",
    "unsure": "the agent does not say how it ended",
}
_PERIODS = {"run": "Run", "day": "Daily", "week": "Weekly", "month": "Monthly"}


def agent_name(agent: str) -> str:
    return AGENTS[agent][1] if agent in AGENTS else plain(agent)


def project_name(project: str | None) -> str:
    """The last part of a remote: people know their repositories by it."""
    return plain(project.rpartition("/")[2] or project) if project else "no project"


def doing(run: Run) -> str:
    """What an open run does or needs; for an ended one, why it did not finish."""
    if run.state == "waiting":
        return _WAITS.get(run.waits[-1].reason, "needs your input")
    if run.state != "running":
        return _CAUSES.get(run.sign, "")
    return "running a tool" if run.activity == "executing" else run.activity or "working"


def why_stuck(run: Run) -> str:
    return WORDS[run.stuck] if run.stuck else ""


def task(card: Card) -> str:
    """The prompt where prompts are kept, else its category."""
    if card.run.prompt and card.run.prompt.text:
        return plain(" ".join(card.run.prompt.text.split()))
    return "task" if card.run.category == "other" else plain(card.run.category.replace("_", " "))


def plan(run: Run) -> str:
    return f"{run.plan_done or 0}/{run.plan_total}" if run.plan_total else ""


def cost(card: Card) -> str:
    return money(card.cost_usd, card.lower_bound, card.unpriced)


def today(board: Board) -> str:
    return money(board.today_usd, board.today_lower_bound)


def remaining(card: Card) -> str:
    return f"{card.forecast.outlook} ({card.forecast.range_text})" if card.forecast else ""


def window_name(minutes: int) -> str:
    if minutes % 1440 == 0:
        return "weekly" if minutes == 7 * 1440 else f"{minutes // 1440}-day"
    return f"{minutes // 60}-hour" if minutes % 60 == 0 else f"{minutes}-minute"


def roughly(ms: int) -> str:
    """To the minute, so that it does not tick."""
    return "under a minute" if ms < 60_000 else f"{ms // 60_000}m" if ms < 3_600_000 else duration(ms / 1000)


def limit_line(limit: Limit, now: int) -> str:
    parts = [f"{percent(limit.used_percent / 100)} used, read {roughly(now - limit.read_at)} ago"]
    if limit.reached_at is not None:
        parts.append(f"reached in {roughly(limit.reached_at - now)} at this pace")
    if limit.resets_at is not None:
        parts.append(f"resets in {roughly(limit.resets_at - now)}")
    return f"{agent_name(limit.agent)} {window_name(limit.window_minutes)} limit: {'; '.join(parts)}"


def budget_line(budget: Budget) -> str:
    share = (
        "exceeded" if budget.spent_usd > budget.budget_usd else percent(budget.spent_usd / budget.budget_usd)
    )
    used = money(budget.spent_usd, budget.lower_bound)
    return f"{_PERIODS[budget.period]} budget: {used} of {money(budget.budget_usd)} ({share})"
