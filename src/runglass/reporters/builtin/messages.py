"""Which events deserve a ping, and its words."""

from datetime import datetime
from typing import NamedTuple

from runglass import clock, limits
from runglass.agents import AGENTS
from runglass.capture.policy import clean
from runglass.reporters.protocol import Event, name_of
from runglass.reports import words

_WAITS = {
    "permission": "It asks for permission.",
    "question": "It has a question.",
    "plan": "It has a plan for you to approve.",
}
_ENDS = {
    "run.finished": ("finished", "success"),
    "run.failed": ("failed", "failure"),
    "run.cancelled": ("was cancelled", "info"),
}


class Message(NamedTuple):
    title: str
    body: str
    tone: str = "warning"  # As apprise knows them.


def is_due(event: Event, now: int, finished_after: float) -> bool:
    if now - clock.to_ms(datetime.fromisoformat(event["time"])) > limits.NOTIFY_STALE_MS:
        return False
    if name_of(event) == "run.finished":
        return bool(event.get("active_s", 0) + event.get("waiting_s", 0) > finished_after)
    return not event.get("answered")


def _summary(event: Event) -> str:
    parts = [words.duration(event["active_s"])] if "active_s" in event else []
    if calls := event.get("tool_calls"):
        parts.append(words.counted(calls, "tool call"))
    if event.get("cost_usd"):
        parts.append(words.money(event["cost_usd"], bool(event.get("lower_bound"))))
    return ", ".join(parts)


def _window(minutes: int) -> str:
    size, unit = next(pair for pair in ((1440, "day"), (60, "hour"), (1, "minute")) if not minutes % pair[0])
    return words.counted(minutes // size, unit)


def _compose(event: Event) -> Message:
    name = name_of(event)
    agent = AGENTS[event["agent"]][1] if event.get("agent") in AGENTS else "Your agent"
    project = str(event.get("project") or "").rpartition("/")[2]
    where = (
        f" in {project}" if project and not project.startswith("#") else ""
    )  # A hash tells nobody anything.
    if name == "run.waiting":
        return Message(
            f"{agent} needs you{where}", _WAITS.get(event.get("reason", ""), "It waits for input.")
        )
    if name == "run.stuck":
        return Message(f"{agent} looks stuck{where}", event.get("reason") or _summary(event))
    if name in _ENDS:
        return Message(f"{agent} {_ENDS[name][0]}{where}", _summary(event), _ENDS[name][1])
    if name.startswith("budget."):
        state = "is used up" if name == "budget.exceeded" else "is nearly used up"
        spent = f"{words.money(event['spent_usd'])} of {words.money(event['budget_usd'])} spent."
        return Message(f"The {event['period']}'s budget {state}{where}", spent)
    if name.startswith("limit."):
        window = _window(event["window_minutes"])
        body = f"{event['used_percent']:.0f}% of the limit for {window} is used."
        if resets := event.get("resets_at"):
            body += f" It resets on {datetime.fromisoformat(resets).astimezone():%A at %H:%M}."
        state = "has reached" if name == "limit.reached" else "is near"
        return Message(f"{agent} {state} a plan limit", body)
    return Message(f"{agent}: {name}{where}", event.get("tool_name") or _summary(event), "info")


def message(event: Event) -> Message:
    title, body, tone = _compose(event)
    return Message(clean(title), clean(body or title), tone)
