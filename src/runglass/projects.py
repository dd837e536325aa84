"""Patterns that choose projects: `exclude`, a reporter's `projects`, and what is shared with a team.

A pattern is a glob over a project's name (`github.com/acme/*`), or a folder (`~/work`), which covers
all below it. Letter case does not matter in a name.
"""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase

from runglass.capture.policy import Policy
from runglass.config import Config
from runglass.facts.model import Session


def matches(pattern: str, project: str | None, folders: Iterable[str] = ()) -> bool:
    pattern = os.path.expanduser(pattern.strip())
    if os.path.isabs(pattern):
        top = os.path.join(pattern, "")
        below = [os.path.join(folder, "") for folder in folders]
        return any(folder.startswith(top) or fnmatchcase(folder, top + "*") for folder in below)
    return fnmatchcase((project or "").lower(), pattern.lower().rstrip("/").removesuffix(".git"))


def patterns_in(config: Config) -> list[str]:
    """Those that are asked about later, when a session's folder and real name are no longer known."""
    narrowed = [entry.get("projects") for entry in config.reporters]
    chosen = [
        p for projects in narrowed if isinstance(projects, list) for p in projects if isinstance(p, str)
    ]
    return [*config.team.share, *chosen]


def selects(patterns: Iterable[str], session: Session, policy: Policy) -> bool:
    """Whether any of the patterns chooses a stored session."""
    return any(
        matches(pattern, session.project) or policy.hashed(pattern) in (session.project, *session.matches)
        for pattern in patterns
    )
