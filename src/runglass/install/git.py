"""Keeps a personal settings file out of git, through the checkout's own `info/exclude`."""

import re
import shutil
import subprocess
from pathlib import Path

from runglass.capture.policy import checkout_of
from runglass.home import write_atomically

_HEADING = b"# Added by `runglass setup`\n"


def _git(file: Path, *arguments: str) -> subprocess.CompletedProcess[str] | None:
    """None outside a checkout. A repository's config can name an fsmonitor program, which is not run."""
    top = checkout_of(str(file.parent))
    if top is None or not shutil.which("git"):
        return None
    command = ["git", "-C", top, "-c", "core.fsmonitor=false", *arguments]
    return subprocess.run(command, capture_output=True, text=True, errors="surrogateescape", check=False)


def is_tracked(file: Path) -> bool:
    done = _git(file, "--literal-pathspecs", "ls-files", "--error-unmatch", "--", str(file))
    return done is not None and done.returncode == 0


def needs_ignoring(file: Path) -> bool:
    done = _git(file, "check-ignore", "--quiet", "--no-index", "--", str(file))
    return done is not None and done.returncode == 1


def set_ignored(file: Path, ignored: bool) -> None:
    done = _git(file, "rev-parse", "--git-path", "info/exclude")
    if done is None or done.returncode != 0:
        return
    top = Path(checkout_of(str(file.parent)) or "")
    excludes = top / done.stdout.rstrip("\n")
    pattern = re.sub(r"[\\*?\[]", r"\\\g<0>", file.relative_to(top).as_posix())
    lines = _HEADING + f"/{pattern}\n".encode(errors="surrogateescape")
    content = (excludes.read_bytes() if excludes.exists() else b"").replace(lines, b"")
    # Ours go first: the last line may lack its line feed, and the user's own lines then have the last word.
    write_atomically(excludes, lines + content if ignored else content, 0o644)
