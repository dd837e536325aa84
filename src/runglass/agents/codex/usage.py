"""Tokens and rate limits in a rollout.

Current clients write one `token_usage_record` for each response. Older ones have only `token_count`
events, which repeat, restart and are copied into forks; a request is a rise of their running total.
"""

from msgspec.structs import astuple, replace

from runglass import limits
from runglass.agents.codex.lines import Payload, Usage
from runglass.agents.codex.thread import Thread
from runglass.capture.policy import clean
from runglass.facts.model import PlanLimit, Request


def _request(thread: Thread, key: str, at: int, usage: Usage, model: str | None) -> Request:
    position = thread.position
    read = min(usage.cached_input_tokens, usage.input_tokens)
    written = min(usage.cache_write_input_tokens, usage.input_tokens - read)
    return Request(
        key,
        at,
        model or "unknown",
        input=usage.input_tokens - read - written,
        output=usage.output_tokens,
        cache_read=read,
        cache_write_5m=written,
        fast=position.fast,
        prompt_id=position.prompt_id,
        subagent=thread.subagent,
        effort=position.effort,
        context_window=position.window,
    )


def _add(thread: Thread, request: Request) -> None:
    position = thread.position
    settle(thread)
    if position.spoke:
        thread.announce()
        thread.requests.append(request)
    else:
        position.undecided = request
    position.spoke, position.worked_at = False, request.at


def settle(thread: Thread) -> None:
    """No compaction followed the last request, so it was an ordinary one."""
    if request := thread.position.undecided:
        thread.requests.append(request)
        thread.position.undecided = None


def compacted(thread: Thread, payload: Payload, at: int) -> None:
    position = thread.position
    if request := position.undecided:
        before = payload.resume_metadata and payload.resume_metadata.previous_turn_settings
        # After a change of model, Codex first compacts on the old one, but logs that under the new.
        model = clean(before.model) if before and before.model and not position.has_context else request.model
        position.undecided = replace(request, purpose="compaction", model=model)
        settle(thread)
    thread.event("compaction_end", at)


def recorded(thread: Thread, payload: Payload, at: int) -> None:
    if usage := payload.usage:
        position = thread.position
        position.recorded = True
        # The turn and the counts tell responses apart where a gateway gives them all one id.
        origin = turn if (turn := payload.turn_id) and len(turn) >= limits.MIN_GLOBAL_ID_CHARS else thread.id
        key = clean(f"{origin}:{usage.input_tokens}:{usage.output_tokens}:{payload.response_id or at}")
        model = clean(payload.model) if payload.model else position.model
        _add(thread, _request(thread, key, at, usage, model))


def counted(thread: Thread, payload: Payload, at: int) -> None:
    position, counts = thread.position, payload.info
    if payload.rate_limits and not position.copying:
        thread.readings.append((at, payload.rate_limits))
    if counts is None or (total := astuple(counts.total_token_usage)) == position.total:
        return
    before, position.total = position.total, total
    position.window = counts.model_context_window or position.window
    # A fork's first count repeats its parent's last, unless the model has answered by then.
    inherited = position.copying or (before is None and thread.head.forked_from and not position.spoke)
    usage = counts.last_token_usage
    if not (position.recorded or inherited) and usage and (usage.input_tokens or usage.output_tokens):
        # The same in the parent's file and in a copy, should the end of the copy have been misjudged.
        key = f"count:{position.family}:{position.turn}:{total[0]}:{total[1]}:{total[2]}"
        _add(thread, _request(thread, key, at, usage, position.model))
    position.recorded = False


def plan_limits(thread: Thread) -> list[PlanLimit]:
    """The last reading of each window."""
    latest = {
        window.window_minutes: (at, window)
        for at, reading in thread.readings
        if reading.limit_id in (None, "codex")  # Other ids are the separate allowances of single models.
        for window in (reading.primary, reading.secondary)
        if window
    }
    return [
        PlanLimit(
            "codex",
            at,
            minutes,
            window.used_percent,
            window.resets_at * 1000 if isinstance(window.resets_at, int) else None,
        )
        for minutes, (at, window) in latest.items()
        if minutes
    ]
