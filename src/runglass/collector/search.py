"""Finds the transcripts that have changed. Every report does this first, so it imports little."""

import os
import stat
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from runglass.agents import AGENTS, protocol
from runglass.config import Config
from runglass.errors import UserError
from runglass.store import transcripts
from runglass.store.database import Database
from runglass.store.keys import key_of


class Found(NamedTuple):
    agent: str
    session: str  # Shared by one session's files, which are read together.
    path: str
    key: int
    stamp: int
    size: int


def _found(agent: str, session: str, path: str) -> Found | None:
    try:
        state = os.stat(path)
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(state.st_mode):
        return None
    stamp = key_of(b"%d %d %d" % (state.st_size, state.st_ino, state.st_ctime_ns))
    return Found(agent, session, path, key_of(os.fsencode(path)), stamp, state.st_size)


def usual_folders(config: Config) -> list[tuple[str, str]]:
    """Each agent with its own folder, and with those that the config lists."""
    if unknown := config.folders.keys() - AGENTS.keys():
        raise UserError(f"config.toml: [folders] has {min(unknown)!r}; the agents are {', '.join(AGENTS)}.")
    return [
        (agent, os.path.expanduser(folder))
        for agent in AGENTS
        for folder in (str(protocol.history(agent).config_folder()), *config.folders.get(agent, ()))
    ]


def everything_in(folders: Iterable[tuple[str, str]], unreadable: list[str]) -> Iterator[Found]:
    for agent, folder in {(agent, os.path.abspath(folder)) for agent, folder in folders}:
        for path, session in protocol.history(agent).find(folder, unreadable):
            if found := _found(agent, session, path):
                yield found


def changed(db: Database, files: Iterable[Found]) -> list[Found]:
    distinct = {found.key: found for found in files}
    known = transcripts.stamps(db, [*distinct]) if distinct else {}
    return [found for key, found in distinct.items() if known.get(key) != found.stamp]


def changed_around(db: Database, followed: Iterable[tuple[str, str]]) -> list[Found]:
    """Of the sessions whose transcripts hooks have named."""
    found = (
        _found(agent, transcript, path)
        for agent, transcript in followed
        for path in protocol.history(agent).around(transcript)[1]
    )
    return changed(db, filter(None, found))
