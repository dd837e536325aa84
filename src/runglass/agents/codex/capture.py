"""What is kept of Codex's hook payloads. Runs inside the hook.

No process is noted: one background server starts the hooks of every terminal, and outlives them all.
"""

from __future__ import annotations

import os

from runglass.agents.codex.tools import PATCH, describe, name_of, thread_of
from runglass.capture.fields import keep, path, prompt_fields
from runglass.capture.policy import clean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from runglass.capture.policy import Policy


def capture(payload: dict[str, Any], policy: Policy) -> dict[str, Any] | None:
    event = keep(
        payload,
        names="session_id turn_id agent_id agent_type model tool_name tool_use_id",
        labels="hook_event_name permission_mode source reason trigger",
        flags="stop_hook_active",
    )
    name, folder = event.get("hook_event_name"), path(payload.get("cwd"))
    transcript = path(payload.get("transcript_path"))
    if "agent_id" not in event and (thread := _other_thread(transcript, event.get("session_id"))):
        event["agent_id"] = thread
    # A subagent's prompt is the model's text, not the user's.
    if name == "UserPromptSubmit" and "agent_id" not in event:
        event.update(prompt_fields(payload.get("prompt"), policy))
    if tool := name_of(event.get("tool_name", "")):
        given = payload.get("tool_input")
        event["tool_call"] = call = describe(tool, given if isinstance(given, dict) else {}, folder, policy)
        # No hook says that a patch has failed, so its files count only once it is known to have applied.
        if tool == PATCH and name != "PostToolUse":
            call.pop("files", None)
    return {"event": event, "folder": folder, "transcript": transcript}


def _other_thread(transcript: str | None, session: str | None) -> str | None:
    """The hooks of a review name no agent, but their rollout is not the session's own."""
    name = os.path.basename(transcript or "")
    return clean(thread_of(name)) if session and name.startswith("rollout-") and session not in name else None
