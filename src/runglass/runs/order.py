"""The one order in which the state machine sees a session's facts, however they arrived."""

from operator import attrgetter

from runglass.facts.events import Event
from runglass.facts.model import Facts, Request, ToolCall

Moment = Event | ToolCall | Request

ENDS = ("stop", "failure", "interrupt")


def in_order(facts: Facts) -> list[Moment]:
    """Within one millisecond: what is left of an earlier turn, a prompt, work, and then all else."""
    prompts = [event for event in facts.events if event.kind == "prompt"]
    rest: list[Moment] = [request for request in facts.requests if request.purpose != "side"]
    rest += facts.tools
    rest += [event for event in facts.events if event.kind != "prompt"]
    rest += [_interrupt(call) for call in facts.tools if call.interrupted and call.subagent is None]
    starts = {prompt.at: prompt.prompt_id for prompt in prompts}
    earlier = [fact for fact in rest if fact.at in starts and _precedes(fact, starts[fact.at])]
    if moved := set(map(id, earlier)):
        rest = [fact for fact in rest if id(fact) not in moved]
    return sorted([*earlier, *prompts, *rest], key=attrgetter("at"))


def _precedes(fact: Moment, prompt_id: str | None) -> bool:
    if fact.prompt_id and prompt_id:
        return fact.prompt_id != prompt_id
    return isinstance(fact, Event) and fact.kind in ENDS


def _interrupt(call: ToolCall) -> Event:
    """The interrupt that a call's end shows. `count` leads back to its start."""
    at = max(call.at, call.ended_at or 0)
    return Event(call.key, at, "interrupt", call.hook, call.prompt_id, count=at - call.at)
