"""Turns a Gemini CLI chat log into facts.

A message is written again whenever it changes, under the same id. `$rewindTo` and `$patch` are not applied:
they take messages out of the conversation, not off the bill.
"""

import os
from itertools import zip_longest
from typing import Any

import msgspec
from msgspec import Struct

from runglass import limits
from runglass.agents.gemini.history import parent_of, working_folder
from runglass.agents.gemini.lines import DOCUMENT, LINES, Call, Content, Line
from runglass.agents.gemini.tools import command_failed, describe
from runglass.agents.jsonl import decode, decode_lines
from runglass.agents.times import time_of
from runglass.capture.policy import Policy, clean
from runglass.capture.prompts import prompt_shape
from runglass.facts.base import scoped
from runglass.facts.events import Event, Kind, Prompt
from runglass.facts.model import Facts, Observed, Request, Session, ToolCall

# What the client says to the model in the user's name.
_NOT_TYPED = ("<session_context>", "<hook_context>", "<state_snapshot>", "System: Potential loop detected")
_CONTINUE = ("Please continue.", "System: Please continue.")
# The model's reply to the summary, which the client writes when it has compressed the history.
_COMPRESSED = "Got it. Thanks for the additional context!"
_CANCELLED = ("Request cancelled.", "User cancelled the request.")


class Position(Struct, omit_defaults=True):
    """What the next lines need. It is stored, so it holds no text."""

    session: str
    started_at: int
    subagent: str | None = None
    working: bool = False  # A prompt has had no last word yet.
    last: str = ""  # The run's latest message, and the latest time within it.
    last_at: int = 0
    answered: bool = False  # That message is a reply that calls no tool.
    held: str | None = None  # The user's message that ended the last read; the next line tells what it is.


def read(path: str, lines: memoryview, state: dict[str, Any], policy: Policy) -> tuple[list[Observed], int]:
    whole = path.endswith(".json")
    decoded, bad = _document(lines) if whole else decode_lines(LINES, lines)
    position = msgspec.convert(state["position"], Position) if state and not whole else _open(path, decoded)
    if position is None:
        return [], bad
    chat = Chat(position, working_folder(path), policy)
    if position.held:
        decoded.insert(0, state.get("_held") or _look_up(path, position.held))
        position.held = None
    for line, following in zip_longest(decoded, decoded[1:]):
        if not (line.id and line.type):
            continue
        if (at := time_of(line.timestamp)) is None:
            bad += 1
        # A prompt is followed at once by `$set`. Messages that a rewrite of the history repeats are not.
        elif line.type != "user" or whole or (following and following.update):
            chat.take(line, clean(line.id), at)
        elif following is None:
            position.held, state["_held"] = clean(line.id), line
    if position.working and position.answered:
        # Tool calls may yet be added to this very message.
        chat.events.append(chat.event("stop", f"likely:{position.last}", position.last_at, detail="likely"))
    state["position"] = msgspec.to_builtins(position)
    return [chat.observed()], bad


def _look_up(path: str, message: str) -> Line:
    """The line with which the last read ended. It holds a prompt, so it was not stored."""
    with open(path, "rb") as file:
        texts = iter(lambda: file.readline(limits.MAX_LINE_BYTES), b"")
        lines = (decode(LINES, text) for text in texts if message.encode() in text)
        return next((line for line in lines if line and line.id == message), Line())


def _document(content: memoryview) -> tuple[list[Line], int]:
    if (document := decode(DOCUMENT, bytes(content))) is None:
        return [], 1
    messages = [decode(LINES, bytes(message)) for message in document.messages]
    return [document, *filter(None, messages)], messages.count(None)


def _open(path: str, decoded: list[Line]) -> Position | None:
    """A damaged heading costs the session its full id, but none of its tokens."""
    at = next(filter(None, (time_of(line.start_time or line.timestamp) for line in decoded)), None)
    if at is None:
        return None
    head, name, parent = decoded[0], os.path.basename(path).partition(".")[0], parent_of(path)
    subagent = clean(name) if parent or head.kind == "subagent" else None
    return Position(clean(parent or head.session_id or name), at, subagent)


def _parts(content: str | Content | list[str | Content] | None) -> list[Content]:
    parts = content if isinstance(content, list) else [content or ""]
    return [Content(part) if isinstance(part, str) else part for part in parts]


def _text(parts: list[Content]) -> str:
    return "".join(part.text for part in parts if part.text and not part.thought).strip()


def _output(result: Any) -> object:
    match result:
        case [{"functionResponse": {"response": {"output": output}}}, *_]:
            return output
    return None


class Chat:
    """The facts of one read. The last writing of a message holds all that the earlier ones did."""

    def __init__(self, position: Position, folder: str | None, policy: Policy) -> None:
        self.position = position
        self.folder = folder
        self.policy = policy
        self.events: list[Event] = []
        self.tools: dict[str, ToolCall] = {}
        self.requests: dict[str, Request] = {}
        if subagent := position.subagent:
            self.events.append(self.event("subagent_start", subagent, position.started_at, subagent=subagent))

    def observed(self) -> Observed:
        session = Session("gemini", self.position.session, self.position.started_at)
        facts = Facts(session, self.events, list(self.tools.values()), list(self.requests.values()))
        return Observed(facts, self.folder)

    def event(self, kind: Kind, source: str, at: int, **fields: Any) -> Event:
        return Event(f"{kind}:{scoped(source, self.position.session)}", at, kind, **fields)

    def take(self, line: Line, message: str, at: int) -> None:
        position = self.position
        if line.type == "gemini":
            self._reply(line, message, at)
        elif position.subagent:
            return
        elif line.type == "user":
            self._prompt(line, message, at)
        # An error or a notice after the last word is about something else, such as a slash command.
        elif position.working and not position.answered:
            if line.type == "error":
                self.events.append(self.event("failure", message, at, detail="api_error"))
                position.working = False
            elif line.type == "info" and _text(_parts(line.content)) in _CANCELLED:
                self.events.append(self.event("interrupt", message, at))
                position.working = False

    def _begin(self, prompt: Event) -> None:
        """No line ends a run that went well, nor a headless one that failed or was cancelled."""
        position = self.position
        if position.working:
            detail = None if position.answered else "unsure"
            self.events.append(self.event("stop", position.last, position.last_at, detail=detail))
        self.events.append(prompt)
        position.working, position.answered = True, False
        position.last, position.last_at = prompt.key, prompt.at + 1

    def _prompt(self, line: Line, message: str, at: int) -> None:
        parts = _parts(line.content)
        text = _text(_parts(line.display_content)) or _text(parts)
        if any(part.function_response for part in parts) or text in _CONTINUE:
            self.position.answered = False
        elif not text.startswith(_NOT_TYPED):
            shape = {
                **prompt_shape(text, self.policy),
                "images": sum(bool(part.inline_data) for part in parts),
            }
            self._begin(self.event("prompt", message, at, prompt=Prompt(**shape)))

    def _reply(self, line: Line, message: str, at: int) -> None:
        position, text = self.position, _text(_parts(line.content))
        if not (line.model or line.tokens or line.tool_calls):
            if text == _COMPRESSED:
                self.events.append(self.event("compaction_end", message, at, subagent=position.subagent))
            return
        if tokens := line.tokens:
            cached = min(tokens.cached, tokens.input)
            self.requests[message] = Request(
                scoped(message, position.session),
                at,
                clean(line.model or "unknown"),
                input=min(tokens.input - cached + tokens.tool, limits.MAX_TOKENS),
                output=min(tokens.output + tokens.thoughts, limits.MAX_TOKENS),
                cache_read=cached,
                subagent=position.subagent,
            )
        if at >= position.last_at or message == position.last:
            position.last, position.last_at = message, max(at, position.last_at)
            position.answered = bool(text) and not line.tool_calls
        for index, call in enumerate(line.tool_calls or ()):
            # Just after its message, which an earlier read may have taken for the last word.
            self._call(call, scoped(f"{message}:{index}", position.session), at + 1)

    def _call(self, call: Call, key: str, at: int) -> None:
        fields = describe(call.name, call.args, call.result_display, self.folder, self.policy)
        if call.status in ("success", "error", "cancelled"):
            fields["ended_at"] = ended_at = max(at, time_of(call.timestamp) or at)
            self.position.last_at = max(self.position.last_at, ended_at)
            if call.status == "cancelled":
                fields["interrupted"] = True
            else:
                fields["failed"] = call.status == "error" or command_failed(call.name, _output(call.result))
            if call.agent_id:
                fields["child"] = child = clean(call.agent_id)
                kind = fields.get("child_type")
                self.events.append(self.event("subagent_start", child, ended_at, subagent=child, detail=kind))
                self.events.append(self.event("subagent_stop", child, ended_at, subagent=child, detail=kind))
        self.tools[key] = msgspec.convert(
            {"key": key, "at": at, "subagent": self.position.subagent, **fields}, ToolCall
        )
