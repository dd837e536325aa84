"""The launcher in `~/.runglass`, through which every hook command reaches runglass.

It runs a compiled copy of the hook's few modules on the base interpreter. So hooks keep spooling while
the environment is upgraded, moved or, as with `uvx`, thrown away, and they need no writable bytecode cache.
"""

import contextlib
import os
import sys
from pathlib import Path

from runglass import limits
from runglass.agents import AGENTS, protocol
from runglass.capture.policy import digest
from runglass.errors import UserError
from runglass.home import Home, write_atomically
from runglass.launch import ISOLATED
from runglass.version import __version__

SHELL = "/bin/sh"
STATUS_LINE = f'{SHELL} "$HOME/.runglass/statusline"'

TEMPORARY = (
    "runglass runs from a temporary environment, so hooks spool events but cannot start the collector or show"
    " a status line. Install it for good, with `uv tool install` or `pipx install`."
)

_HEADING = "# Written by `runglass setup`, and kept up to date by every command."
_PACKAGE = Path(__file__).parents[1]
_START = "import sys;sys.path.append(sys.argv[1]);from runglass.emit import launched;launched(*sys.argv[2:])"


def folder() -> Path:
    return Path(os.path.expanduser("~/.runglass"))


def require_shell() -> None:
    if os.name != "posix" or not os.access(SHELL, os.X_OK):
        raise UserError(
            f"Hooks need a POSIX shell at {SHELL}, and this system has none. Nothing was changed."
            " On Windows, run the agent and runglass in WSL."
        )


def hook_command(agent: str) -> str:
    """Output would enter the model's context, and exit code 2 would block the prompt."""
    pause = " --async" if getattr(protocol.settings(agent), "ASYNC", False) else ""
    return f"trap '' TERM; {SHELL} {protocol.LAUNCHER}{pause} --source {agent} >/dev/null 2>&1 || true"


def _sources() -> list[Path]:
    """The modules that run inside a hook."""
    places = ["__init__.py", "emit.py", "errors.py", "launch.py", "limits.py", "agents/__init__.py"]
    places += [f"agents/{agent}/{name}.py" for agent in AGENTS for name in ("__init__", "capture", "tools")]
    found = [*map(_PACKAGE.joinpath, places), *_PACKAGE.glob("capture/*.py")]
    return sorted(path for path in found if path.exists())


def _stamp() -> str:
    """Changes when runglass is upgraded, edited or moved."""
    states = {str(path): path.stat() for path in [*_sources(), Path(__file__)]}
    files = [(path, state.st_mtime_ns, state.st_size) for path, state in states.items()]
    return digest(repr((__version__, sys.version, sys.prefix, sys.base_prefix, files)), b"")


def is_temporary(environment: Path) -> bool:
    """`uvx` and `pipx run` keep their environments in caches, which carry this tag or these names."""
    cached = any((parent / "CACHEDIR.TAG").exists() for parent in environment.parents)
    return cached or not {".cache", "Caches"}.isdisjoint(environment.parts)


def _script() -> str:
    try:
        return (folder() / "emit").read_text(errors="surrogateescape")
    except FileNotFoundError:
        return ""


def is_current() -> bool:
    stamp = _stamp()
    return f"hook-{stamp}" in _script() and (folder() / f"hook-{stamp}").is_dir()


def spools_to(home: Home) -> bool:
    """Whether hooks that have no `RUNGLASS_HOME` write to this home, which `XDG_DATA_HOME` can move."""
    import shlex

    return f" {shlex.join([str(home.config_file), str(home.data)])} " in _script()


def refresh() -> None:
    """Mends a launcher that has gone stale. Where `setup` has not run, it does nothing."""
    # A home that is full or read-only must not stop the command. `doctor` reports the stale launcher.
    with contextlib.suppress(OSError):
        if (folder() / "emit").exists() and not is_current():
            install()


def collector_python() -> str:
    """The lasting interpreter with all of runglass that the launcher names, if any."""
    note = folder() / "python"
    if not is_temporary(Path(sys.prefix)):
        return sys.executable
    before = note.read_text(errors="surrogateescape") if note.exists() else ""
    return before if os.path.exists(before) else ""


def install() -> None:
    import shlex

    copy, python, usual = folder() / f"hook-{_stamp()}", collector_python(), Home.usual()
    base = os.path.realpath(sys._base_executable)  # type: ignore[attr-defined]
    previous = _script()
    _copy_hook(copy)
    hook = ["-IS", "-c", _START, str(copy), str(usual.config_file), str(usual.data), python]
    status = shlex.join([python, ISOLATED, "-m", "runglass", "statusline"]) if python else "true"
    write_atomically(folder() / "python", os.fsencode(python))
    pause = f'[ "$1" != --async ] || command -p sleep {limits.ASYNC_HOOK_PAUSE_MS / 1000}'
    # Homebrew deletes the base interpreter with each upgrade, and points the environment's at the new one.
    choice = f'python={shlex.quote(base)}; [ -x "$python" ] || python={shlex.quote(python)}'
    emit = f'{pause}\n{choice}\nexec "$python" {shlex.join(hook)} "$@"'
    for name, script in {"statusline": f"exec {status}", "emit": emit}.items():
        write_atomically(folder() / name, os.fsencode(f"{_HEADING}\n{script}\n"))
    # The copy before this one stays: a hook may be running from it.
    _delete([old for old in folder().glob("hook-*") if old != copy and old.name not in previous])


def _copy_hook(copy: Path) -> None:
    """The sources stay beside the bytecode, for an interpreter that is replaced by another version."""
    from importlib.util import cache_from_source

    for source in _sources():
        target = copy / "runglass" / source.relative_to(_PACKAGE)
        folder().mkdir(mode=0o700, exist_ok=True)
        write_atomically(target, text := source.read_bytes())
        cached = target.parent / "__pycache__" / Path(cache_from_source(str(target), optimization="")).name
        write_atomically(cached, _compiled(text, target))


def _compiled(text: bytes, path: Path) -> bytes:
    """PEP 552's unchecked `.pyc`. On a full disk `py_compile` can leave half a file and call it done."""
    import marshal
    from importlib.util import MAGIC_NUMBER, source_hash

    code = compile(text, path, "exec", dont_inherit=True, optimize=2)
    return MAGIC_NUMBER + (1).to_bytes(4, "little") + source_hash(text) + marshal.dumps(code)


def _delete(copies: list[Path]) -> None:
    import shutil

    for copy in copies:
        shutil.rmtree(copy, ignore_errors=True)


def uninstall() -> None:
    """Backups stay."""
    for name in ("emit", "statusline", "python"):
        (folder() / name).unlink(missing_ok=True)
    _delete(list(folder().glob("hook-*")))
