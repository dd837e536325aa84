"""What is kept of Gemini CLI's hook payloads. Runs inside the hook."""

from __future__ import annotations

import os

from runglass.agents.gemini.tools import command_failed, describe
from runglass.capture.fields import keep, path, prompt_fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from runglass.capture.policy import Policy

# What AfterAgent has for a reply when the model gave none, as after an API error.
_NO_REPLY = "[no response text]"


def capture(payload: dict[str, Any], policy: Policy) -> dict[str, Any] | None:
    event = keep(
        payload,
        names="session_id timestamp tool_name",
        labels="hook_event_name source reason trigger notification_type",
        flags="stop_hook_active",
    )
    name, folder = event.get("hook_event_name"), path(payload.get("cwd"))
    record = {"event": event, "folder": folder, "transcript": path(payload.get("transcript_path"))}
    if name == "BeforeAgent":
        event.update(prompt_fields(payload.get("prompt"), policy))
    elif name == "AfterAgent":
        reply = payload.get("prompt_response")
        event["replied"] = isinstance(reply, str) and reply.strip() not in ("", _NO_REPLY)
    elif name == "Notification":
        event["details"] = keep(payload.get("details"), labels="type")
    if tool := event.get("tool_name"):
        response = payload.get("tool_response")
        result = response if isinstance(response, dict) else {}
        call = describe(tool, payload.get("tool_input"), result.get("returnDisplay"), folder, policy)
        if name == "AfterTool":
            call["failed"] = bool(result.get("error")) or command_failed(tool, result.get("llmContent"))
        event["tool_call"] = call
    if name in ("SessionStart", "BeforeAgent"):
        record.update(_client())
    return record


def _client() -> dict[str, Any]:
    """Gemini starts its hooks itself, through a shell."""
    from runglass.capture.process import client, starter

    pid, arguments = starter()
    if not any(
        os.path.basename(word) in ("gemini", "gemini.js") or "/gemini-cli/" in word for word in arguments
    ):
        return {}
    return {"client": client(pid, unattended="-p" in arguments or "--prompt" in arguments)}
