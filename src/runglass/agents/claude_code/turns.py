"""How turns begin and end, as a transcript shows it."""

import re

import msgspec

from runglass.agents.claude_code import calls
from runglass.agents.claude_code.capture import REPORT, reported_task
from runglass.agents.claude_code.lines import CONTENT, Attachment, Block, Line, Message
from runglass.agents.claude_code.reading import Reading, label
from runglass.agents.claude_code.usage import purpose_of
from runglass.agents.jsonl import decode
from runglass.capture.policy import clean
from runglass.capture.prompts import prompt_shape
from runglass.facts.base import scoped
from runglass.facts.events import Prompt

_INTERRUPTED = "[Request interrupted by user"
# Lines of the user's that never start a turn.
_LOCAL = ("<command-name>", "<local-command-", "<bash-", "<user-prompt-submit-hook>", "<user-memory-input>")
# `/compact` is also written as it was typed. A command that reaches the model is a `<command-message>`.
_TYPED_COMMAND = re.compile(r"/compact\s|/[\w:-]+\s*$")
_SLASH = re.compile(r"<command-(?:name|args)>([^<]*)")
_ANSWERED = ("end_turn", "stop_sequence", "refusal")


def said(reading: Reading, line: Line, content: str | list[Block | str]) -> None:
    """A line of the user's that is no tool's result."""
    position = reading.position
    if line.is_compact_summary or (line.is_meta and reading.subagent):
        return
    if reading.subagent:
        position.turn = clean(line.prompt_id) if line.prompt_id else position.turn
        _subagent_works(reading, line)
        return
    text, images = _text_of(content)
    turn = line.turn_prompt_id or line.prompt_id
    if line.is_meta or text.startswith("<bash-"):
        # A scheduled wake-up or a `!` command has no prompt, but the work that may follow is a new turn's.
        if turn and not text.startswith("<local-command-"):
            position.turn = clean(turn)
        return
    if text.startswith(_INTERRUPTED):
        if "for tool use" in text[:50]:
            calls.interrupted(reading)
        reading.event(reading.key_of(line), "interrupt")
    elif (text or images) and not text.startswith(_LOCAL) and not _TYPED_COMMAND.match(text):
        position.turn, position.counts_subagents = turn and clean(turn), line.turn_prompt_id is not None
        _prompted(reading, line, text, images)
    position.failed_call = None


def _text_of(content: str | list[Block | str]) -> tuple[str, int]:
    if isinstance(content, str):
        return content.lstrip(), 0
    texts = [b if isinstance(b, str) else decode(CONTENT, bytes(b.text)) for b in content]
    images = sum(isinstance(block, Block) and block.type == "image" for block in content)
    # An editor puts what is open or selected before what was typed.
    typed = [
        t for t in texts if t and isinstance(t, str) and not t.startswith(("<ide_", "<system-reminder>"))
    ]
    return "\n".join(typed).lstrip(), images


def _prompted(reading: Reading, line: Line, text: str, images: int) -> None:
    key = reading.key_of(line)
    if text.startswith((REPORT, "<teammate-message")):
        reading.event(key, "prompt", detail="report", task=reported_task(text))
        return
    if text.startswith("<command-message>"):
        text = " ".join(_SLASH.findall(text))
    prompt = msgspec.convert(prompt_shape(text, reading.policy) | {"images": images}, Prompt)
    reading.event(key, "prompt", prompt=prompt, permission_mode=label(line.permission_mode))


def _subagent_works(reading: Reading, line: Line) -> None:
    name = reading.subagent
    if name and purpose_of(name) == "turn":
        if (start := reading.subagents.get(name)) is None:
            start = reading.event(scoped(f"start.{name}", reading.session_id), "subagent_start")
            reading.subagents[name] = start
        start.detail = start.detail or (line.attribution_agent and clean(line.attribution_agent))


def answered(reading: Reading, line: Line, message: Message, key: str, only_text: bool) -> None:
    """`key` is the response's."""
    if reading.subagent:
        _subagent_works(reading, line)
        if message.stop_reason in _ANSWERED and purpose_of(reading.subagent) == "turn":
            reading.event(f"stop.{key}", "subagent_stop")
    elif line.is_aborted_mid_stream:
        reading.event(f"abort.{key}", "interrupt")
    elif only_text and message.stop_reason in _ANSWERED:
        reading.event(reading.key_of(line), "stop")
    elif only_text and message.stop_reason is None:  # Old clients never write one.
        reading.event(reading.key_of(line), "stop", detail="likely")


def failed(reading: Reading, line: Line) -> None:
    reading.event(reading.key_of(line), "failure", detail=label(line.error))


def system(reading: Reading, line: Line) -> None:
    if reading.subagent:
        return
    if line.subtype == "turn_duration":
        count = line.pending_background_agent_count or (0 if reading.position.counts_subagents else None)
        reading.event(reading.key_of(line), "stop", count=count)
    elif line.subtype == "stop_hook_summary":
        reading.event(reading.key_of(line), "stop")
    elif line.subtype == "compact_boundary":
        about = line.compact_metadata
        reading.event(reading.key_of(line), "compaction_end", detail=about and label(about.trigger))


def attached(reading: Reading, line: Line, attachment: Attachment) -> None:
    if attachment.type == "max_turns_reached":
        reading.event(reading.key_of(line), "failure", detail="max_turns")
    elif attachment.type == "queued_command" and not reading.subagent:
        text, images = _text_of(decode(CONTENT, bytes(attachment.prompt)) or "")
        if text and not text.startswith(_LOCAL):
            _prompted(reading, line, text, images)


def exited(reading: Reading) -> None:
    """The client writes its total as it leaves a session, after all that has a time."""
    reading.event(f"exit.{reading.at}@{reading.session_id}", "session_end").at += 1
