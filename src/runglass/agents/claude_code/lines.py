"""The parts of a transcript's lines that are read. All else is skipped without being decoded."""

from datetime import datetime
from typing import Any

import msgspec
from msgspec import Raw, Struct

from runglass.facts.base import Count
from runglass.facts.model import Sum

NO_TEXT = Raw(b'""')


class Part(Struct, gc=False):
    pass


class Split(Part):
    ephemeral_5m_input_tokens: Count | None = None
    ephemeral_1h_input_tokens: Count | None = None


class ServerTools(Part):
    web_search_requests: Count | None = None


class Usage(Part):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_creation: Split | None = None
    server_tool_use: ServerTools | None = None
    speed: str | None = None
    inference_geo: str | None = None
    iterations: "list[Usage] | None" = None
    type: str | None = None  # Of an iteration, as is `model`.
    model: str | None = None


class Block(Part):
    type: str | None = None
    text: Raw = NO_TEXT
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    is_error: bool | None = None


class Message(Part):
    id: str | None = None
    model: str | None = None
    stop_reason: str | None = None
    usage: Usage | None = None
    content: str | list[Block | str] | None = None


class Result(Part, rename="camel"):
    """Its `usage` only sums up a subagent's own lines."""

    agent_id: Any = None
    is_async: Any = None
    background_task_id: Any = None
    interrupted: Any = None
    task: Any = None


class Call(Part):
    """Either half of a call that the client made for itself."""

    model: str | None = None
    usage: Usage | None = None
    request_id: str | None = msgspec.field(default=None, name="requestId")
    stop_reason: str | None = None


class Attachment(Part):
    type: str | None = None
    source: Any = None
    sent: Call | bool | str | None = None
    came: Call | None = None
    prompt: Raw = NO_TEXT


class Compaction(Part, rename="camel"):
    trigger: str | None = None


class ModelUsage(Part, rename="camel"):
    input_tokens: Sum = 0
    output_tokens: Sum = 0
    cache_read_input_tokens: Sum = 0
    cache_creation_input_tokens: Sum = 0
    one_hour: Sum = msgspec.field(default=0, name="cacheCreationEphemeral1hInputTokens")
    web_search_requests: Sum = 0


class Progress(Part, rename="camel"):
    agent_id: str | None = None
    message: "Line | str | None" = None


class Line(Part, rename="camel"):
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    timestamp: datetime | int | None = None
    session_id: str | None = None
    request_session_id: str | None = None  # On a fork's copy of a response: the session that made it.
    request_id: str | None = None
    prompt_id: str | None = None
    turn_prompt_id: str | None = None  # A fork rewrites `promptId` in its copies, but not this.
    agent_id: str | None = None
    attribution_agent: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    version: str | int | None = None
    entrypoint: str | None = None
    permission_mode: str | None = None
    effort: Any = None
    error: Any = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    is_aborted_mid_stream: bool | None = None
    message: Message | str | None = None
    tool_use_result: Result | list[Raw] | str | float | bool | None = None
    data: Progress | list[Raw] | str | None = None
    attachment: Attachment | None = None
    compact_metadata: Compaction | None = None
    pending_background_agent_count: Count | None = None
    ai_title: str | None = None
    model_usage: dict[str, ModelUsage] | None = None
    start_time: float | str | None = None


LINES = msgspec.json.Decoder(Line, strict=False)  # A gateway may write a count as 7.0 or "7".
CONTENT: "msgspec.json.Decoder[str | list[Block | str]]" = msgspec.json.Decoder(str | list[Block | str])
