"""Requests and totals from a transcript's lines."""

from runglass import limits
from runglass.agents.claude_code.lines import Attachment, Call, Line, Message, Usage
from runglass.agents.claude_code.reading import Reading, label
from runglass.capture.policy import clean
from runglass.facts.base import scoped
from runglass.facts.merge import BY_REQUEST_ID
from runglass.facts.model import ModelTotal, Purpose, Request, Total

# Older clients ran their own calls as subagents, with ids that start so.
_OWN_CALLS: dict[str, Purpose] = {
    "acompact": "compaction",
    "aside_question": "side",
    "aprompt_suggestion": "side",
}
UNKNOWN_MODEL = "unknown"


def purpose_of(subagent: str | None) -> Purpose:
    return _OWN_CALLS.get(subagent.partition("-")[0], "turn") if subagent else "turn"


def request_of(key: str, at: int, model: str | None, usage: Usage) -> Request:
    written, five_minutes, one_hour = usage.cache_creation_input_tokens or 0, 0, 0
    if split := usage.cache_creation:
        five_minutes, one_hour = split.ephemeral_5m_input_tokens or 0, split.ephemeral_1h_input_tokens or 0
    region = usage.inference_geo
    return Request(
        key,
        at,
        clean(model) if model else UNKNOWN_MODEL,
        usage.input_tokens or 0,
        usage.output_tokens or 0,
        usage.cache_read_input_tokens or 0,
        # The split can fall short of the sum, and the rest is then five-minute.
        max(written - one_hour, five_minutes),
        one_hour,
        (usage.server_tool_use.web_search_requests or 0) if usage.server_tool_use else 0,
        usage.speed == "fast",
        label(region) if region and region not in ("not_available", "global") else None,
    )


def _key(reading: Reading, line: Line, message: Message, usage: Usage) -> str:
    """A response is written once for each of its blocks, and a gateway may give all responses one id."""
    id, unfinished = message.id or "", reading.position.response
    if unfinished and id and unfinished[0] == id and unfinished[1] == line.request_id:
        return unfinished[2]
    read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    given = f"{usage.input_tokens or 0}.{read}.{written}"
    if id.startswith("msg_") and len(id) >= limits.MIN_GLOBAL_ID_CHARS:
        return f"{clean(id)}.{given}"
    name = clean(f"{id}.{line.request_id or ''}" if id or line.request_id else line.uuid or str(reading.at))
    return f"{name.replace('@', '')}.{given}@{clean(line.request_session_id or reading.session_id)}"


def take_response(reading: Reading, line: Line, message: Message, usage: Usage) -> str:
    """Returns the request's key."""
    key = _key(reading, line, message, usage)
    partial = message.stop_reason is None or bool(line.is_aborted_mid_stream)
    reading.position.response = (message.id or "", line.request_id, key) if partial else None
    known = reading.requests.get(key)
    same = usage.input_tokens, usage.output_tokens, partial, reading.subagent
    if known and (known.input, known.output, known.partial, known.subagent) == same and not usage.iterations:
        known.at = min(known.at, reading.at)
        return key
    request = reading.requests[key] = request_of(key, reading.at, message.model, usage)
    request.purpose, request.partial = purpose_of(reading.subagent), partial
    request.request_id = line.request_id and clean(line.request_id)
    request.effort = label(line.effort) if line.effort else None
    _add(reading, line, request)
    for number, step in enumerate(usage.iterations or ()):
        if step.type == "advisor_message":
            advice = request_of(f"advisor{number}.{key}", reading.at, step.model, step)
            advice.purpose = "advisor"
            _add(reading, line, advice)
    return key


def _add(reading: Reading, line: Line, request: Request) -> None:
    request.prompt_id, request.subagent = reading.position.turn, reading.subagent
    request.branch = line.git_branch if line.git_branch and line.git_branch != "HEAD" else None
    reading.facts.requests.append(request)


def take_own_call(reading: Reading, line: Line, attachment: Attachment) -> None:
    """One line names the model, and a later one has the usage."""
    if isinstance(attachment.sent, Call):
        reading.position.side_model = clean(attachment.sent.model or UNKNOWN_MODEL)
    if (came := attachment.came) and came.usage:
        id = clean(came.request_id or "") or reading.key_of(line)
        key = BY_REQUEST_ID + scoped(id, reading.session_id)
        request = request_of(key, reading.at, came.model or reading.position.side_model, came.usage)
        request.purpose = "compaction" if attachment.source == "compact" else "side"
        request.request_id, request.partial = id, came.stop_reason is None
        reading.subagent = None
        _add(reading, line, request)


def take_total(reading: Reading, line: Line) -> None:
    models = tuple(
        ModelTotal(
            clean(model),
            used.input_tokens,
            used.output_tokens,
            used.cache_read_input_tokens,
            max(used.cache_creation_input_tokens - used.one_hour, 0),
            used.one_hour,
            used.web_search_requests,
        )
        for model, used in sorted((line.model_usage or {}).items())
    )
    # Totals of one time are ordered by key, and the larger is the later.
    size = sum(m.input + m.output + m.cache_read + m.cache_write_5m + m.cache_write_1h for m in models)
    since = (
        line.start_time if isinstance(line.start_time, float) and 0 < line.start_time < reading.at else None
    )
    reading.facts.totals.append(Total(f"total{size:018}", reading.at, models, int(since) if since else None))
