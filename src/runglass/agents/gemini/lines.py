"""The fields that are read of a Gemini CLI chat log."""

from datetime import datetime
from typing import Any

import msgspec
from msgspec import Raw, Struct

from runglass.facts.base import Count


class Part(Struct, rename="camel", gc=False):
    pass


class Tokens(Part):
    """The API's own numbers: `cached` is part of `input`, but `thoughts` and `tool` are part of nothing."""

    input: Count = 0
    output: Count = 0
    cached: Count = 0
    thoughts: Count = 0
    tool: Count = 0


class Present(Part):
    """An object of which it only matters that it is there."""


class Content(Part):
    text: str | None = None
    thought: Any = None
    function_response: Present | None = None
    inline_data: Present | None = None


class Call(Part):
    id: str = ""
    name: str = ""
    args: Any = None
    status: str = ""
    timestamp: datetime | None = None
    agent_id: str | None = None
    result: Any = None
    result_display: Any = None


class Line(Part):
    """The chat's heading, a message, or an operation on earlier messages."""

    session_id: str | None = None
    start_time: datetime | None = None
    kind: str | None = None
    id: str | None = None
    timestamp: datetime | None = None
    type: str | None = None
    content: str | Content | list[str | Content] | None = None
    # As typed, before `@files` were added.
    display_content: str | Content | list[str | Content] | None = None
    model: str | None = None
    tokens: Tokens | None = None
    tool_calls: list[Call] | None = None
    update: Present | None = msgspec.field(default=None, name="$set")


class Document(Line):
    """An older client's whole chat."""

    messages: list[Raw] = []


LINES = msgspec.json.Decoder(Line)
DOCUMENT = msgspec.json.Decoder(Document)
