"""Reads an upload: bounded in size, and with each malformed record or fact left out by itself."""

import gzip
import io
import zlib
from typing import Any, NamedTuple

import msgspec
import zstandard
from msgspec import Raw, Struct
from msgspec.structs import astuple

from runglass import limits
from runglass.facts.base import Time
from runglass.facts.events import Event, Prompt
from runglass.facts.merge import select
from runglass.facts.model import Facts, Request, Session, ToolCall, Total
from runglass.team.wire import Record, Rejection, size_of

_decode = msgspec.json.Decoder(Record).decode
_MALFORMED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class Unreadable(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Batch(NamedTuple):
    records: list[tuple[int, Record]]  # Each with its line's number.
    rejected: list[Rejection]


class _LooseFacts(Struct):
    session: Session
    events: list[Raw] = []
    tools: list[Raw] = []
    requests: list[Raw] = []
    totals: list[Raw] = []
    horizon: Raw = Raw(b"0")


class _LooseRecord(Struct):
    facts: _LooseFacts


def _too_large(what: str) -> Unreadable:
    return Unreadable(413, f"A batch holds at most {what}. Send smaller ones.")


def inflate(body: bytes, encoding: str) -> bytes:
    """Stops at the limit, however much the body would expand to."""
    encoding = encoding.strip().lower()
    try:
        if encoding == "zstd":
            text = _unzstd(body)
        elif encoding == "gzip":
            text = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limits.MAX_BATCH_BYTES + 1)
        elif encoding in ("", "identity"):
            text = body
        else:
            raise Unreadable(415, "Content-Encoding must be zstd, gzip or identity.")
    except (zstandard.ZstdError, OSError, EOFError, zlib.error) as error:
        raise Unreadable(400, f"The body is not whole, valid {encoding}.") from error
    if len(text) > limits.MAX_BATCH_BYTES:
        raise _too_large(f"{limits.MAX_BATCH_BYTES >> 20} MB once decompressed")
    return text


def _unzstd(body: bytes) -> bytes:
    unpacker = zstandard.ZstdDecompressor(max_window_size=limits.MAX_BATCH_BYTES)
    text = unpacker.stream_reader(body, read_across_frames=True).read(limits.MAX_BATCH_BYTES + 1)
    if len(text) > limits.MAX_BATCH_BYTES:
        return text
    # The reader takes a frame that breaks off for a whole one. This call does not, and is known to be small.
    return unpacker.decompress(body, max_output_size=limits.MAX_BATCH_BYTES, allow_extra_data=False)


def _sound(value: Any) -> bool:
    """Whether every text in it is one that both databases store and index."""
    if isinstance(value, Prompt):  # Its text is long by nature.
        return _sound(value.category) and "\0" not in value.text
    if isinstance(value, str):
        return len(value) <= limits.MAX_FIELD_CHARS and "\0" not in value
    if isinstance(value, Struct):
        value = astuple(value)
    return all(_sound(part) for part in value if part and not isinstance(part, int))


def _salvage(text: bytes, budget: int) -> tuple[Facts, int]:
    """The well-formed facts of a record, and how many were not."""
    loose = msgspec.json.decode(text, type=_LooseRecord).facts
    raws = (loose.events, loose.tools, loose.requests, loose.totals)
    if sum(map(len, raws)) > budget:
        raise _too_large(f"{limits.MAX_BATCH_FACTS:,} facts")
    lists: list[list[Any]] = []
    for kind, some in zip((Event, ToolCall, Request, Total), raws, strict=True):
        lists.append([])
        for raw in some:
            try:
                lists[-1].append(msgspec.json.decode(raw, type=kind))
            except _MALFORMED:
                continue
    events, tools, requests, totals = lists
    facts = Facts(
        loose.session, events, tools, requests, totals, msgspec.json.decode(loose.horizon, type=Time)
    )
    return facts, sum(map(len, raws)) - size_of(facts)


def _place(error: Exception) -> str:
    """Where a record is wrong. The error's own words could quote a value."""
    place = str(error).rpartition(" - at ")[2] if " - at `$" in str(error) else ""
    return f"malformed at {place[:100]}" if place else "malformed"


def _until(facts: Facts, latest: int) -> Facts:
    return select(facts, lambda fact: max(fact.at, getattr(fact, "ended_at", 0) or 0) <= latest)


def read(text: bytes, latest: int = limits.MAX_TIME_MS) -> Batch:
    """Facts from after `latest` are left out: one would stretch every chart of the team."""
    lines = text.removeprefix(b"\xef\xbb\xbf").rstrip().split(b"\n", limits.MAX_BATCH_RECORDS)
    if len(lines) > limits.MAX_BATCH_RECORDS:
        raise _too_large(f"{limits.MAX_BATCH_RECORDS:,} lines")
    batch, budget = Batch([], []), limits.MAX_BATCH_FACTS
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        fault, lost = None, 0
        try:
            try:
                record = _decode(line)
            except msgspec.ValidationError as error:
                fault = _place(error)
                facts, lost = _salvage(line, budget)
                record = Record(facts)
        except _MALFORMED:
            batch.rejected.append(Rejection(number, fault or "malformed"))
            continue
        budget -= lost + record.size
        if budget < 0:
            raise _too_large(f"{limits.MAX_BATCH_FACTS:,} facts")
        if sum(part is not None for part in astuple(record)) != 1:
            batch.rejected.append(Rejection(number, "not one of facts, forget and alive"))
            continue
        if not _sound(record):
            fault = "a name is too long or holds NUL"
            if not record.facts or not _sound(record.facts.session):
                batch.rejected.append(Rejection(number, fault))
                continue
            record.facts = select(record.facts, _sound)
        if record.facts and (timely := _until(record.facts, latest)) != record.facts:
            record.facts, fault = timely, "a fact is dated in the future"
        if fault:
            batch.rejected.append(Rejection(number, f"{fault}; its other facts are kept"))
        batch.records.append((number, record))
    return batch
