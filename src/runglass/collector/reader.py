"""Reads one transcript on from its bookmark, a chunk at a time."""

import io
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
import zstandard

from runglass import limits
from runglass.agents import protocol
from runglass.capture.policy import Policy
from runglass.collector.search import Found
from runglass.facts.model import Observed
from runglass.store.keys import key_of
from runglass.store.transcripts import Bookmark


class Chunk(NamedTuple):
    seen: list[Observed]
    size: int


def session_in(found: Found, policy: Policy) -> str:
    """It only groups files for reading, so one that cannot tell stands alone."""
    with suppress(OSError), open(found.path, "rb") as file:
        first = memoryview(file.readline(limits.READ_CHUNK_BYTES))
        for seen in protocol.transcripts(found.agent).read(found.path, first, {}, policy)[0]:
            return seen.facts.session.id
    return found.path


class Reader:
    """After each chunk, `bookmark` says where to go on."""

    def __init__(self, found: Found, before: Bookmark | None, file: io.FileIO, policy: Policy) -> None:
        self._found, self._file, self._policy = found, file, policy
        self._read = protocol.transcripts(found.agent).read
        self._state: dict[str, Any] = {}
        self._position = self._bad = self._unfinished = 0
        self._done = False
        # A file that is packed or is one document cannot be read from the middle.
        self._whole = found.path.endswith((".zst", ".json"))
        # One that has changed without growing was rewritten.
        grown = before and not self._whole and before.position < found.size
        if before and grown and before.fingerprint == self._fingerprint(before.position):
            self._position = before.position
            self._state, self._bad = msgspec.msgpack.decode(before.state)

    def _fingerprint(self, position: int) -> int:
        size, file = min(position, limits.FINGERPRINT_BYTES), self._file.fileno()
        return key_of(os.pread(file, size, 0) + os.pread(file, size, position - size))

    def bookmark(self) -> Bookmark:
        position = 0 if self._whole else self._position
        return Bookmark(
            self._found.key,
            self._found.stamp if self._done else 0,
            position,
            self._fingerprint(position),
            self._bad + self._unfinished,
            self._packed_state(),
        )

    def _packed_state(self) -> bytes:
        return msgspec.msgpack.encode([{k: v for k, v in self._state.items() if k[0] != "_"}, self._bad])

    def chunks(self) -> Iterator[Chunk]:
        self._file.seek(self._position)
        try:
            if self._found.path.endswith(".json"):
                yield self._document()
            elif self._found.path.endswith(".zst"):
                yield from self._lines(zstandard.ZstdDecompressor().stream_reader(self._file, closefd=False))
            else:
                yield from self._lines(self._file)
        except zstandard.ZstdError:
            self._bad += 1
        self._done = True

    def _document(self) -> Chunk:
        if self._found.size > limits.MAX_LINE_BYTES:
            self._bad += 1
            return Chunk([], self._found.size)
        return self._take(memoryview(self._file.readall()))

    def _take(self, lines: memoryview) -> Chunk:
        seen, bad = self._read(self._found.path, lines, self._state, self._policy)
        self._bad += bad
        self._position += len(lines)
        return Chunk(seen, len(lines))

    def _lines(self, source: Any) -> Iterator[Chunk]:
        room = limits.READ_CHUNK_BYTES if self._whole else self._found.size - self._position + 1
        buffer = bytearray(min(max(room, 4096), limits.READ_CHUNK_BYTES))
        held = skipped = 0  # Of a line whose end has not been read: what is in the buffer, and what is not.
        while count := source.readinto(memoryview(buffer)[held:]):
            start, filled = 0, held + count
            if end := buffer.rfind(b"\n", held, filled) + 1:
                if skipped:
                    start = buffer.find(b"\n") + 1
                    self._position, self._bad, skipped = self._position + skipped + start, self._bad + 1, 0
                yield self._take(memoryview(buffer)[start:end])
                buffer[: filled - end] = buffer[end:filled]
            held = filled - end
            if skipped or held >= limits.MAX_LINE_BYTES:
                skipped, held = skipped + held, 0
            elif held == len(buffer):
                buffer = buffer + bytes(len(buffer))
        self._unfinished = int(skipped > 0)
        if held:
            # The last line may lack its line feed or be half written. It is read now, and again next time.
            kept = msgspec.msgpack.decode(self._packed_state())[0]
            seen, self._unfinished = self._read(
                self._found.path, memoryview(buffer)[:held], self._state, self._policy
            )
            self._state = kept
            yield Chunk(seen, held)
