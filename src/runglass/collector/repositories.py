"""Names a working folder's project, and tells its branch and commit at a time.

Git's files are read directly: running git in a repository would run what its config names.
"""

import os
import re

from runglass import limits
from runglass.capture.policy import checkout_of

_SECTION = re.compile(r'^\s*\[remote\s+"([^"]*)"\]([^[]*(?:(?<=\S)\[[^[]*)*)', re.MULTILINE | re.IGNORECASE)
_URL = re.compile(r'^\s*url\s*=\s*"?([^"\r\n]+?)"?\s*$', re.MULTILINE | re.IGNORECASE)
# Where agents put a repository's worktrees. Once one is deleted, only its path tells whose it was.
_WORKTREE = re.compile(r"(?<=[^/\\])[/\\]\.\w+[/\\]worktrees[/\\][^/\\]+$")
_MOVE = re.compile(r"^(\w+) (\w+) [^\t\n]* (\d+) [-+]\d{4}(?:\t(.*))?$", re.MULTILINE)
_HASH = re.compile(r"[0-9a-f]{40,64}")


def _text(*path: str, tail: int = 0) -> str:
    name = os.path.join(*path)
    try:
        if not os.path.isfile(name):
            return ""
        with open(name, "rb") as file:
            file.seek(max(os.path.getsize(name) - tail, 0) if tail else 0)
            return file.read(limits.MAX_CONFIG_BYTES).decode("utf-8-sig", "replace")
    except OSError:
        return ""


def _git_folders(folder: str) -> tuple[str, str] | None:
    """The checkout's own git folder, and the one that it shares with the repository's other worktrees."""
    if (top := checkout_of(folder)) is None:
        return None
    own = os.path.join(top, ".git")
    if pointer := _text(own).removeprefix("gitdir:").strip():
        own = os.path.join(top, pointer)
    return own, os.path.normpath(os.path.join(own, _text(own, "commondir").strip()))


def remote_name(url: str) -> str:
    """`github.com/acme/shop` for each way to write its address. Credentials and port are left out."""
    scheme, marked, rest = url.strip().partition("://")
    rest = rest if marked else scheme
    # A password can hold any sign, so all up to the last `@` goes.
    rest = re.split(r"[?#]", rest.rpartition("@")[2])[0]
    rest = re.sub(r"^([^/:]+):\d*/" if marked else r"^([^/:]+):/?", r"\1/", rest)
    return rest.strip("/").removesuffix(".git").lower()


def remote_of(folder: str) -> str | None:
    """`origin`, or else the first remote. One that is a local path names nothing beyond this machine."""
    if (found := _git_folders(folder)) is None:
        return None
    sections = _SECTION.findall(_text(found[1], "config"))
    urls = {name: url[1] for name, body in sections if (url := _URL.search(body))}
    address = urls.get("origin") or next(iter(urls.values()), "")
    is_remote = re.match(r"[^/\\]{2,}:", address) and not address.startswith("file:")
    return remote_name(address) or None if is_remote else None


def top_of(folder: str) -> str:
    """The main checkout of the folder's repository, or else the folder."""
    if (found := _git_folders(folder)) is None:
        return _WORKTREE.sub("", folder)
    above, name = os.path.split(found[1])
    return above if name == ".git" else checkout_of(folder) or folder


def project_of(folder: str) -> str:
    return remote_of(folder) or re.split(r"[/\\]", top_of(folder).rstrip("/\\"))[-1] or folder


def checkout_at(folder: str, at: int) -> tuple[str | None, str | None]:
    """The branch and the commit, each None where it cannot be told."""
    if (found := _git_folders(folder)) is None:
        return None, None
    own, shared = found
    head = _text(own, "HEAD").strip()
    branch = head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else None
    branch = None if branch == ".invalid" else branch  # What HEAD says where refs are kept in a table.
    moves = _MOVE.findall(_text(own, "logs", "HEAD", tail=limits.REFLOG_TAIL_BYTES))
    if not moves:
        commit = _text(shared, "refs", "heads", branch).strip() if branch else head
        steady = _unchanged_since(at, own, "HEAD")
        known = steady and (not branch or _unchanged_since(at, shared, "refs", "heads", branch))
        return branch if steady else None, commit if known and _HASH.fullmatch(commit) else None
    if _unchanged_since(at, own, "logs", "HEAD"):
        return branch, moves[-1][1]
    return _before_moves(moves, at // 1000, branch)


def _unchanged_since(at: int, *path: str) -> bool:
    try:
        return os.stat(os.path.join(*path)).st_mtime_ns // 1_000_000 <= at
    except OSError:
        return False


def _before_moves(
    moves: list[tuple[str, ...]], second: int, branch: str | None
) -> tuple[str | None, str | None]:
    """The reflog has whole seconds, so a move in the event's own second may lie on either side of it."""
    doubtful = False
    for _, new, time, message in reversed(moves):
        if int(time) < second:
            return branch, None if doubtful else new
        left = message.removeprefix("checkout: moving from ").partition(" to ")[0]
        if message.startswith("checkout: moving from "):
            branch = None if int(time) == second or _HASH.fullmatch(left) else left
        doubtful |= int(time) == second
    return None, None
