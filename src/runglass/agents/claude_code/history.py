"""Where Claude Code keeps its transcripts: `projects/<folder>/<session>.jsonl`, and a folder beside each."""

import os
from collections.abc import Iterator
from pathlib import Path

from runglass.agents.claude_code import HOME_VARIABLE
from runglass.agents.files import walk

# Compaction is billed in `<session>/subagents/model-calls/calls.jsonl.record`.
_ENDINGS = (".jsonl", ".jsonl.record")
_SUBAGENTS = f"{os.sep}subagents{os.sep}"


def config_folder() -> Path:
    return Path(os.environ.get(HOME_VARIABLE) or Path.home() / ".claude").expanduser()


def find(folder: str, unreadable: list[str]) -> Iterator[tuple[str, str]]:
    # The client's own folder also holds its prompt history and plugins, which are not searched.
    projects = os.path.join(folder, "projects")
    own = os.path.isdir(projects) or os.path.normpath(folder) == str(config_folder())
    for path in walk(projects if own else folder, _ENDINGS, unreadable):
        above, _, name = path.rpartition(os.sep)
        if own or not (name.startswith("rollout-") or "chats" in above.split(os.sep)[-2:]):
            # Old clients kept subagents beside the sessions, under names that do not say whose they are.
            yield path, "" if name.startswith("agent-") and _SUBAGENTS not in path else session_of(path)


def session_of(path: str) -> str:
    return (
        path.rpartition(_SUBAGENTS)[0].rpartition(os.sep)[2] or path.rpartition(os.sep)[2].partition(".")[0]
    )


def around(transcript: str) -> tuple[str | None, list[str]]:
    if not transcript.endswith(".jsonl"):
        return None, []
    projects = os.path.dirname(os.path.dirname(transcript))
    return (
        os.path.dirname(projects) if os.path.basename(projects) == "projects" else None,
        [transcript, *walk(transcript.removesuffix(".jsonl") + _SUBAGENTS, _ENDINGS, [])],
    )
