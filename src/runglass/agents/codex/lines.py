"""The fields that are read of a rollout's lines.

One struct serves every type of payload, so that a type which a new client adds is skipped, not refused.
Fields that are long, or differ in shape from type to type, stay `Raw` until they are needed.
"""

from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Raw, Struct

from runglass import limits
from runglass.facts.base import Count, Time
from runglass.facts.model import Sum

Seconds = Annotated[int, Meta(ge=0, le=limits.MAX_TIME_MS // 1000)]
ABSENT = Raw(b"null")


class Part(Struct, gc=False):
    pass


class Usage(Part):
    """The API's own numbers: the cache counts are parts of the input, and reasoning of the output."""

    input_tokens: Count = 0
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0
    output_tokens: Count = 0


class RunningTotal(Part):
    input_tokens: Sum = 0
    cached_input_tokens: Sum = 0
    output_tokens: Sum = 0


class Counts(Part):
    total_token_usage: RunningTotal
    last_token_usage: Usage | None = None
    model_context_window: Count | None = None


class Window(Part):
    used_percent: Annotated[float, Meta(ge=0, le=1e6)]
    window_minutes: Count | None = None
    resets_at: Seconds | str | None = None


class RateLimits(Part):
    limit_id: str | None = None
    primary: Window | None = None
    secondary: Window | None = None


class Duration(Part):
    secs: Annotated[int, Meta(ge=0, le=10**6 * 9)] = 0
    nanos: Annotated[int, Meta(ge=0, lt=10**9)] = 0


class Parsed(Part):
    """What Codex makes of one part of a shell command."""

    type: str = ""
    path: str | None = None


class Change(Part):
    type: str = ""
    content: str = ""
    unified_diff: str = ""
    move_path: str | None = None


class Item(Part):
    type: str = ""
    id: str = ""
    status: Any = None
    source: Any = None
    content: Raw = ABSENT
    command: list[str] | str = ""
    cwd: str | None = None
    parsed_cmd: list[Parsed] = []
    exit_code: int | None = None
    duration: Duration | float | None = None
    changes: dict[str, Change] | None = None
    server: str | None = None
    tool: Any = None
    kind: Any = None
    agent_thread_id: str | None = None


class Content(Part):
    type: str = ""
    text: str = ""


class Settings(Part):
    model: str | None = None
    service_tier: str | None = None


class Resumption(Part):
    previous_turn_settings: Settings | None = None


class Failure(Part):
    codex_error_info: str | dict[str, Any] | None = None


class Git(Part):
    branch: str | None = None
    commit_hash: str | None = None


class Payload(Part):
    type: str = ""
    # session_meta
    id: str | None = None
    session_id: str | None = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    subagent_history_start_ordinal: int | None = None
    cwd: str | None = None
    originator: str | None = None
    cli_version: str | None = None
    source: Any = None
    git: Git | None = None
    # Turns
    turn_id: str | None = None
    root_turn_id: str | None = None
    model: str | None = None
    effort: str | None = None
    model_context_window: Count | None = None
    thread_settings: Settings | None = None
    resume_metadata: Resumption | None = None
    message: Raw = ABSENT
    images: list[Raw] | None = None
    local_images: list[Raw] | None = None
    error: Failure | str | None = None
    # Tools
    item: Item | None = None
    started_at_ms: Time | None = None
    call_id: str | None = None
    name: str | None = None
    namespace: str | None = None
    arguments: Raw = ABSENT
    input: Raw = ABSENT
    output: Raw = ABSENT
    # Tokens
    response_id: str | None = None
    usage: Usage | None = None
    info: Counts | None = None
    rate_limits: RateLimits | None = None


class Line(Part):
    """The first clients wrote bare items, without a time, a payload or any count of tokens."""

    timestamp: datetime | None = None
    ordinal: int = 0
    type: str = ""
    payload: Payload | None = None


LINES = msgspec.json.Decoder(Line)
TEXT = msgspec.json.Decoder(str)
CONTENT = msgspec.json.Decoder(list[Content])
ARGUMENTS = msgspec.json.Decoder(dict[str, Any])
