"""Counts tool calls, and the files that they touch, into rows."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

from runglass import limits
from runglass.facts.model import ToolCall
from runglass.runs.model import Wait
from runglass.store.database import Row

Cells = dict[tuple[Any, ...], list[int]]
_started_at = attrgetter("started_at")


def duration_ms(call: ToolCall, waits: Sequence[Wait]) -> int | None:
    """The client's own measure where there is one, else the time to its result less waits for permission.

    `waits` are in the order of time. A call of which only the end was seen has none.
    """
    if call.duration_ms is not None:
        return call.duration_ms
    if call.ended_at is None:
        return None
    took = call.ended_at - call.at
    if waits:
        first, last = (bisect_left(waits, at, key=_started_at) for at in (call.at, call.ended_at))
        for wait in waits[first:last]:
            if wait.reason == "permission" and wait.ended_at and wait.ended_at <= call.ended_at:
                if wait.ended_at == call.ended_at:
                    return None  # Nobody saw the answer, so the wait cannot be told from the work.
                took -= wait.ended_at - wait.started_at
    return took if took > 0 else None


class Tally:
    """One run's calls so far, or those between two runs."""

    def __init__(self) -> None:
        self._tools: Cells = {}
        self._files: Cells = {}

    def since(self, at: int) -> "Tally":
        """A copy to go on with. Its rows are only those from the start of a slot on."""
        twin = Tally()
        twin._tools, twin._files = (
            {key: [*cell] for key, cell in cells.items() if cell[0] >= at}
            for cells in (self._tools, self._files)
        )
        return twin

    def add(self, calls: Iterable[ToolCall], waits: Sequence[Wait], branch: str, model: str) -> None:
        tools, files = self._tools, self._files
        for call in calls:
            slot = call.at // limits.SLOT_MS
            key = (slot, branch, model, call.name or "", call.command_class or "")
            if (cell := tools.get(key)) is None:
                cell = tools[key] = [call.at, 0, 0, 0, 0]
            cell[1] += 1
            if (duration := duration_ms(call, waits)) is not None:
                cell[3] += 1
                cell[4] += duration
            if call.interrupted:
                continue
            if call.failed:
                cell[2] += 1
            elif call.files and call.action in ("read", "edit"):
                for file in call.files:
                    cell = files.setdefault((slot, branch, model, file.path), [call.at, 0, 0, 0, 0])
                    cell[1] += 1
                    cell[2] += call.action == "edit"
                    cell[3] += file.added
                    cell[4] += file.removed

    def tool_rows(self) -> list[Row]:
        return _rows(self._tools)

    def file_rows(self) -> list[Row]:
        return _rows(self._files)


def _rows(cells: Cells) -> list[Row]:
    return [(cell[0], *key[1:], *cell[1:]) for key, cell in cells.items()]
