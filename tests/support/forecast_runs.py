"""Made-up runs for the forecast's tests, as the facts that hooks would give."""

from itertools import count

from runglass.facts.events import Event, Prompt
from runglass.facts.model import Facts, Session, ToolCall
from runglass.forecast.trace import trace_of
from runglass.runs.machine import derive_runs

START = 1_790_000_000_000
HOUR = 3_600_000
PROMPT = Prompt("fix", chars=90, words=16, lines=1)
_keys = count()


def key():
    return f"made-up-key-{next(_keys):012}"


def call(start_s, end_s=None, action="read", **fields):
    """Its times are from the start of the run that takes it."""
    ended_at = None if end_s is None else round(end_s * 1000)
    return ToolCall(key(), round(start_s * 1000), action.title(), action, ended_at, hook=True, **fields)


def suite(start_s, end_s=None, command="suite"):
    return call(start_s, end_s, "shell", command_class="test", command=command)


def event(at_s, kind, **fields):
    return Event(key(), round(at_s * 1000), kind, hook=True, **fields)


def steady_work(seconds):
    """A call every ten seconds."""
    return [call(t, t + 1, ("read", "edit")[t // 10 % 2]) for t in range(5, int(seconds) - 2, 10)]


def run(
    number, seconds=None, calls=(), events=(), *, end="stop", prompt=PROMPT, session=None, project="shop"
):
    """The run that starts `number` hours in. Without `seconds` it is still going."""
    at = START + round(number * HOUR)
    events = [event(0, "prompt", prompt=prompt), *events, *([] if seconds is None else [event(seconds, end)])]
    facts = Facts(Session("claude_code", session or f"session-{number}", at, project))
    for each in events:
        facts.events.append(each.__replace__(at=at + each.at, prompt_id=f"prompt-{number}"))
    for each in calls:
        ended_at = None if each.ended_at is None else at + each.ended_at
        facts.tools.append(each.__replace__(at=at + each.at, ended_at=ended_at))
    return facts


def trace(facts):
    [only] = derive_runs(facts)
    return trace_of(only, facts.session.project)
