"""An import worker's job: from transcripts to pieces that the writer only has to insert."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from runglass import limits
from runglass.collector.naming import Naming
from runglass.collector.reader import Reader
from runglass.collector.search import Found
from runglass.config import Config, policy_of
from runglass.errors import shielded, trace
from runglass.facts.merge import merge
from runglass.facts.model import Facts, Observed, PlanLimit
from runglass.facts.refusal import Refusal
from runglass.home import Home
from runglass.ledger.prepared import Prepared, prepare
from runglass.pricing.table import Prices
from runglass.store.transcripts import Bookmark

# One session's files, each with how far it had been read.
Job = list[tuple[Found, Bookmark | None]]


class Piece(Struct):
    """It is stored in one transaction, so a bookmark never gets ahead of its facts."""

    prepared: list[Prepared] = []
    facts: list[Facts] = []  # Of sessions that are known, for which preparing would be wasted.
    refusals: list[Refusal] = []
    limits: list[PlanLimit] = []
    bookmarks: list[Bookmark] = []
    bad_lines: int = 0  # How many more than before.
    unreadable: int = 0
    faults: list[str] = []  # Where runglass itself failed on a file.
    size: int = 0


class Cutter:
    def __init__(self, home: Home, config: Config, prices: Prices) -> None:
        self._policy, self._prices = policy_of(home, config), prices
        self._naming = Naming(config, self._policy)
        self._piece = Piece()
        self._bundles: dict[tuple[str, str], list[Facts]] = defaultdict(list)
        self._new = True

    def pieces(self, jobs: Iterable[Job]) -> Iterator[Piece]:
        for job in jobs:
            self._new = all(before is None for _, before in job)
            for found, before in job:
                with shielded(lambda error: self._piece.faults.append(trace(error))):
                    try:
                        yield from self._file(found, before)
                    except FileNotFoundError:
                        continue
                    except OSError:
                        self._piece.unreadable += 1
            self._close_sessions()
            if self._piece.size >= limits.PARALLEL_IMPORT_BYTES:
                yield self._cut()
        yield self._cut()

    def _file(self, found: Found, before: Bookmark | None) -> Iterator[Piece]:
        counted = before.bad_lines if before else 0
        with open(found.path, "rb", buffering=0) as file:
            reader = Reader(found, before, file, self._policy)
            for chunk in reader.chunks():
                self._piece.size += chunk.size
                for seen in chunk.seen:
                    self._add(seen)
                if self._piece.size >= limits.IMPORT_PIECE_BYTES:
                    counted = self._mark(reader.bookmark(), counted)
                    self._close_sessions()
                    self._new = False
                    yield self._cut()
            self._mark(reader.bookmark(), counted)

    def _mark(self, bookmark: Bookmark, counted: int) -> int:
        self._piece.bookmarks.append(bookmark)
        self._piece.bad_lines += bookmark.bad_lines - counted
        return bookmark.bad_lines

    def _add(self, seen: Observed) -> None:
        if isinstance(facts := self._naming.named(seen), Refusal):
            self._piece.refusals.append(facts)
        else:
            self._bundles[facts.session.agent, facts.session.id].append(facts)
            self._piece.limits += seen.limits

    def _close_sessions(self) -> None:
        for facts in map(merge, self._bundles.values()):
            if self._new:
                self._piece.prepared.append(prepare(facts, self._prices))
            else:
                self._piece.facts.append(facts)
        self._bundles.clear()

    def _cut(self) -> Piece:
        piece, self._piece = self._piece, Piece()
        return piece
