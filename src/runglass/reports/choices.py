"""The names that a filter can choose from, and which of them a user means."""

from fnmatch import fnmatchcase

from msgspec import Struct

from runglass import limits
from runglass.store import lookups
from runglass.store.database import Database


class Choices(Struct):
    projects: list[str]
    branches: list[str]  # Of very many, only the latest.
    models: list[str]
    agents: list[str]
    last_at: int | None  # None in an empty store.


def choices(db: Database, members: tuple[int, ...] | None = None) -> Choices:
    projects, models, agents = lookups.all_names(db, ("project", "model", "agent"), members)
    branches = lookups.latest_branches(db, members, limits.MENU_BRANCH_ROWS)
    return Choices(projects, branches, models, agents, lookups.last_at(db, members))


def meant(column: str, text: str, known: list[str]) -> list[str]:
    """The exact name; else in any case or as a glob; else a project's end, or part of a model or agent."""
    if text in known:
        return [text]
    if not (text := text.strip().lower()):
        return []
    looser = {
        "project": "*/" + text.strip("/").removesuffix(".git"),
        "model": f"*{text}*",
        "agent": text.replace("-", "_").replace(" ", "_") + "*",
    }
    for pattern in (text.replace("[", "[[]"), looser.get(column, text).replace("[", "[[]")):
        if found := [name for name in known if fnmatchcase(name.lower(), pattern)]:
            return found
    return []
