"""Finding transcripts, for every agent."""

import os
from collections.abc import Iterator


def walk(folder: str, endings: tuple[str, ...], unreadable: list[str]) -> Iterator[str]:
    """The files below `folder` with one of the endings. Linked folders are followed, each once."""
    pending, linked = [folder], set()
    while pending:
        current = pending.pop()
        try:
            with os.scandir(current) as entries:
                for entry in entries:
                    if entry.name.endswith(endings) and entry.is_file():
                        yield entry.path
                    elif entry.is_dir():
                        if entry.is_symlink():
                            if (target := os.path.realpath(entry.path)) in linked:
                                continue
                            linked.add(target)
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            unreadable.append(current)
