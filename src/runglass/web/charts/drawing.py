"""A session on its axis, and how things become marks. However long the session, a lane has a few hundred."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

from runglass.reports import words
from runglass.reports.timeline import Call, Timeline
from runglass.web import labels
from runglass.web.charts.axis import Axis, Span, without
from runglass.web.charts.bars import tip

T = TypeVar("T")
# Things that start in the same one of this many columns become one mark.
COLUMNS = 400
# Among more calls than this single ones cannot be told apart, and half as many columns draw faster.
CROWDED = 5000
NARROWEST = 0.16
# Even within a run, this long without a fact is folded like a pause.
SILENCE_MS = 600_000


class Mark(NamedTuple):
    x: float  # In per cent of the axis, as is the width.
    width: float
    tone: str
    tip: str
    start: int
    end: int


def span_of(call: Call) -> Span:
    """When it ran, without a wait for permission where the client measured it."""
    end = call.at if call.ended_at is None else max(call.ended_at, call.at)
    return max(call.at, end - call.duration_ms) if call.duration_ms is not None else call.at, end


class Drawing:
    def __init__(self, timeline: Timeline, window: Span | None, when: Callable[[int], str]) -> None:
        self.timeline, self.when = timeline, when
        self.waits = [
            ((wait.started_at, wait.ended_at or run.until), wait.reason)
            for run in timeline.runs
            for wait in run.waits
        ]
        calls = [(span_of(call), call) for call in timeline.tools]
        moments = [fact.at for facts in (timeline.tools, timeline.requests, timeline.runs) for fact in facts]
        moments += [run.until for run in timeline.runs] + [span[1] for span, _ in calls]
        moments = moments or [labels.instant(timeline.session.started_at)]
        # A machine sleeps, and a transcript shows no dialog: one step can seem to last all night.
        silences = [(a, b) for a, b in pairwise(sorted(moments)) if b - a > SILENCE_MS]
        idle = [*silences, *(span for span, _ in self.waits)]
        self.active = list(without([(run.at, run.until) for run in timeline.runs], idle))
        busy = [*self.active, *((at, at + 1) for at in moments)]
        self.axis = Axis(*window or (min(moments), max(moments)), busy)
        self.calls = [(span, call) for span, call in calls if self.axis.shows(call.at, span[1])]
        columns = COLUMNS if len(self.calls) <= CROWDED else COLUMNS // 2
        self.edges = [self.axis.time(100 * n / columns) for n in range(1, columns)]

    def marks(
        self, things: Iterable[tuple[Span, T]], tone: str, told: Callable[[list[T], Span], str]
    ) -> list[Mark]:
        axis = self.axis
        columns: dict[int, tuple[list[int], list[T]]] = {}
        for (start, end), thing in things:
            if axis.shows(start, end):
                reach, same = columns.setdefault(bisect_right(self.edges, start), ([start, end], []))
                reach[:] = min(reach[0], start), max(reach[1], end)
                same.append(thing)
        marks = []
        for (start, end), same in columns.values():
            x = min(axis.x(start), 100 - NARROWEST)
            width = max(axis.x(end) - x, NARROWEST)
            marks.append(Mark(round(x, 2), round(width, 2), tone, told(same, (start, end)), start, end))
        return marks

    def told(self, heading: str, span: Span, *rows: Sequence[str]) -> str:
        return tip(
            heading, *rows, ("At", self.when(span[0])), ("Took", words.duration((span[1] - span[0]) / 1000))
        )

    def folds(self) -> list[Mark]:
        return self.marks(
            ((fold, None) for fold in self.axis.folds),
            "",
            lambda _, span: self.told("Nothing was seen", span),
        )
