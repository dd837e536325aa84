"""Large histories from the real transcripts in `shared/`: copies with fresh ids and shifted dates."""

import re
import tarfile
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache
from pathlib import Path

from harness import ROOT

ARCHIVE = ROOT.parent / "shared" / "transcripts" / "real-shapes.tar.xz"
_VARYING = re.compile(
    rb'([0-9a-f]{4}(?=[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-)|"(?:msg|req|toolu)_|(?<="timestamp":")[-0-9]{10})'
)


def _originals() -> Iterator[tuple[str, bytes]]:
    if not ARCHIVE.exists():
        raise SystemExit(f"This benchmark needs {ARCHIVE}.")
    with tarfile.open(ARCHIVE) as archive:
        for member in archive:
            if member.isfile() and (file := archive.extractfile(member)):
                yield member.name, file.read()


@cache
def _varied(part: bytes, copy: int) -> bytes:
    if part.startswith(b'"'):
        return b"%s%d" % (part, copy)
    if len(part) == 4:
        return b"%04x" % ((int(part, 16) + copy) % 0x10000)
    return (date.fromisoformat(part.decode()) - timedelta(copy % 60)).isoformat().encode()


def _copy(parts: list[bytes], copy: int) -> bytes:
    varied = list(parts)
    varied[1::2] = [_varied(part, copy) for part in parts[1::2]]
    return b"".join(varied)


def write_history(folder: Path, copies: int, most_bytes: int | None = None) -> int:
    """Fills a Claude Code config folder. One copy is 196 MB. Returns the bytes written."""
    written = 0
    for name, content in _originals():
        if most_bytes and len(content) > most_bytes - written:
            continue
        parts, name_parts = _VARYING.split(content), _VARYING.split(name.encode())
        for copy in range(copies):
            path = folder / _copy(name_parts, copy).decode()
            if copy and path == folder / name:
                path = path.with_stem(f"{path.stem}{copy}")
            path.parent.mkdir(parents=True, exist_ok=True)
            written += path.write_bytes(_copy(parts, copy))
    return written


def write_one_session(folder: Path, copies: int) -> int:
    """The same lines as one session in one file, each copy two years after the last."""
    path = folder / "projects" / "one" / "one.jsonl"
    path.parent.mkdir(parents=True)
    files = [re.sub(rb'"sessionId":"[^"]*"', b'"sessionId":"one"', content) for _, content in _originals()]
    files.sort(key=lambda content: content.partition(b'"timestamp":"')[2][:24])
    with path.open("wb") as file:
        for copy in range(copies):
            for content in files:
                varied = _copy(_VARYING.split(content), copy)
                for year in (2026, 2025):
                    later = year + 2 * (copy - copies)
                    varied = varied.replace(b'"timestamp":"%d' % year, b'"timestamp":"%d' % later)
                file.write(varied.rstrip() + b"\n")
        return file.tell()
