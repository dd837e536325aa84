"""The settings files that `setup` has changed, remembered so that `remove` can undo exactly that."""

from pathlib import Path

import msgspec

from runglass.agents.protocol import Scope
from runglass.errors import UserError
from runglass.home import write_atomically
from runglass.install import launcher


class Place(msgspec.Struct):
    agent: str
    scope: Scope
    file: str
    # How things stood before the first `setup`.
    had: list[str] = []  # The file's keys, without their values.
    had_file: bool = True
    had_folder: bool = True
    ignored_by_us: bool = False  # We listed the file in the repository's `info/exclude`.


def _file() -> Path:
    return launcher.folder() / "installed.json"


def remembered() -> list[Place]:
    if not _file().exists():
        return []
    try:
        return msgspec.json.decode(_file().read_bytes(), type=list[Place])
    except msgspec.DecodeError as error:
        raise UserError(
            f"{_file()} is damaged ({error}). Delete it and run `runglass setup` again."
        ) from error


def recall(file: Path) -> Place | None:
    return next((place for place in remembered() if Path(place.file).resolve() == file.resolve()), None)


def remember(place: Place) -> None:
    if place not in (known := remembered()):
        _save([*(other for other in known if other.file != place.file), place])


def forget(place: Place) -> None:
    _save([other for other in remembered() if other.file != place.file])


def _save(places: list[Place]) -> None:
    if places:
        write_atomically(_file(), msgspec.json.format(msgspec.json.encode(places)))
    else:
        _file().unlink(missing_ok=True)
