"""Where runglass keeps its configuration and data, and how it writes files."""

import os
from pathlib import Path
from typing import NamedTuple


class Home(NamedTuple):
    config_file: Path
    data: Path

    @classmethod
    def at(cls, folder: str | Path) -> "Home":
        root = Path(folder).expanduser().absolute()
        return cls(root / "config.toml", root)

    @classmethod
    def usual(cls) -> "Home":
        """The platform's folders, used where `RUNGLASS_HOME` is not set."""
        import platformdirs

        config = platformdirs.user_config_path("runglass", appauthor=False)
        return cls(config / "config.toml", platformdirs.user_data_path("runglass", appauthor=False))

    @classmethod
    def find(cls) -> "Home":
        chosen = os.environ.get("RUNGLASS_HOME")
        return cls.at(chosen) if chosen else cls.usual()

    @property
    def store(self) -> Path:
        return self.data / "runglass.db"

    @property
    def spool(self) -> Path:
        return self.data / "spool"

    @property
    def log(self) -> Path:
        return self.data / "collector.log"

    @property
    def paused(self) -> Path:
        """Exists from `runglass pause` until `runglass resume`."""
        return self.data / "paused"

    def create(self) -> None:
        self.data.mkdir(mode=0o700, parents=True, exist_ok=True)


def stamp_of(path: str | os.PathLike[str]) -> tuple[int, int, int] | None:
    """Changes when the file is written, replaced or given other permissions."""
    try:
        state = os.stat(path)
    except OSError:
        return None
    return state.st_ino, state.st_size, state.st_ctime_ns


def write_atomically(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Replaces what `path` leads to, through symlinks. An existing file keeps its mode."""
    target = path.resolve()
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if target.exists():
        mode = target.stat().st_mode & 0o7777
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.chmod(mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
