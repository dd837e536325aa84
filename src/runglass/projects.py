"""Patterns that choose projects: `exclude`, a reporter's `projects`, and what is shared with a team.

A pattern is a glob over a project's name (`github.com/acme/*`), or a folder (`~/work`), which covers
all below it. Letter case does not matter in a name.
"""

import os
import sys
from collections.abc import Iterable
from fnmatch import fnmatchcase
from unicodedata import normalize

from runglass.capture.policy import Policy
from runglass.config import Config
from runglass.facts.model import Session


def matches(pattern: str, project: str | None, folders: Iterable[str] = ()) -> bool:
    pattern = os.path.expanduser(pattern.strip())
    if os.path.isabs(pattern):
        top, below = _spelt(pattern), map(_spelt, folders)
        return any(folder.startswith(top) or fnmatchcase(folder, top + "*") for folder in below)
    name, wanted = (normalize("NFC", text).lower() for text in (project or "", pattern))
    return fnmatchcase(name, wanted.rstrip("/").removesuffix(".git"))


def _spelt(folder: str) -> str:
    """macOS takes a folder's name in any letter case, and may give its accents as separate signs."""
    folder = normalize("NFC", os.path.join(os.path.normpath(folder), ""))
    return folder.lower() if sys.platform == "darwin" else folder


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
