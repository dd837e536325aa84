"""One session's timeline as lanes of marks. However long the session, a lane has a few hundred."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, pairwise
from typing import TypeVar

from runglass.reports import words
from runglass.reports.timeline import Call, Subagent, Timeline
from runglass.web import labels
from runglass.web.axis import Axis, Span, without
from runglass.web.bars import tip
from runglass.web.marks import Curve, Lane, Mark

T = TypeVar("T")
# Things that start in the same one of this many columns become one mark.
COLUMNS = 400
# Among more calls than this single ones cannot be told apart, and half as many columns draw faster.
CROWDED = 5000
NARROWEST = 0.16
# Even within a run, this long without a fact is folded like a pause.
SILENCE_MS = 600_000
# More subagents at once than this share lanes.
SUBAGENT_LANES = 6
KINDS = {"read": "Reading", "search": "Reading", "edit": "Editing", "shell": "Commands"}
TONES = {"Reading": "tone-4", "Editing": "tone-1", "Commands": "tone-6", "Other tools": "tone-rest"}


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

    def _told(self, heading: str, span: Span, *rows: Sequence[str]) -> str:
        return tip(
            heading, *rows, ("At", self.when(span[0])), ("Took", words.duration((span[1] - span[0]) / 1000))
        )

    def _calls(self, calls: list[Call], span: Span) -> str:
        failed = sum(bool(call.failed) for call in calls)
        if len(calls) > 1:
            return self._told(
                words.counted(len(calls), "call"), span, *[("Failed", f"{failed:,}")] * bool(failed)
            )
        [call] = calls
        about = ", ".join(file.path for file in call.files[:2]) or call.command_class
        heading = f"{call.name or 'A tool'}{' failed' * failed}{f': {about}' if about else ''}"
        return (
            self._told(heading, span)
            if call.duration_ms is not None
            else tip(heading, ("At", self.when(span[0])))
        )

    def _call_marks(self, calls: list[tuple[Span, Call]], tone: str) -> list[Mark]:
        """Failures last, so that nothing covers them."""
        passed = self.marks((each for each in calls if not each[1].failed), tone, self._calls)
        return passed + self.marks((each for each in calls if each[1].failed), "failed", self._calls)

    def _length(self, spans: Iterable[Span]) -> str:
        start, end = self.axis.start, self.axis.end
        return words.duration(sum(max(min(b, end) - max(a, start), 0) for a, b in spans) / 1000)

    def _runs(self) -> Lane:
        runs = [(n, run) for n, run in enumerate(self.timeline.runs, 1) if self.axis.shows(run.at, run.until)]
        marks = []
        # Runs that went wrong are drawn last too.
        for state in ("finished", "unknown", "cancelled", "running", "waiting", "failed"):
            marks += self.marks(
                (((run.at, run.until), (n, run.run)) for n, run in runs if run.run.state == state),
                state,
                lambda same, span: self._told(
                    f"Run {same[0][0]}: {same[0][1].prompt or labels.sentence(same[0][1].category)}"[:120]
                    if len(same) == 1
                    else words.counted(len(same), "run"),
                    span,
                    ("State", same[0][1].state),
                ),
            )
        return Lane("Runs", f"{len(runs):,}", marks, "runs")

    def _subagents(self) -> list[Lane]:
        rows: list[list[Subagent]] = []
        for each in self.timeline.subagents:
            if self.axis.shows(each.at, each.last_at):
                row = min(rows, key=lambda row: max(row[-1].last_at, each.at), default=None)
                if row is None or (row[-1].last_at > each.at and len(rows) < SUBAGENT_LANES):
                    rows.append(row := [])
                row.append(each)

        def told(same: list[Subagent], span: Span) -> str:
            if len(same) > 1:
                return self._told(words.counted(len(same), "subagent"), span)
            cost = words.money(same[0].cost_usd, same[0].lower_bound, same[0].unpriced)
            return self._told(same[0].type, span, ("Tool calls", f"{same[0].tool_calls:,}"), ("Cost", cost))

        lanes: list[Lane] = []
        for row in rows:
            ids = {each.id for each in row}
            marks = self.marks((((each.at, each.last_at), each) for each in row), "tone-3 pale", told)
            marks += self._call_marks([each for each in self.calls if each[1].subagent in ids], "tone-3")
            lanes.append(Lane(*(("", "") if lanes else ("Subagents", f"{sum(map(len, rows)):,}")), marks))
        return lanes

    def lanes(self) -> list[Lane]:
        own = [each for each in self.calls if not each[1].subagent]
        kinds: dict[str, list[tuple[Span, Call]]] = {kind: [] for kind in TONES}
        for each in own:
            kinds[KINDS.get(each[1].action or "", "Other tools")].append(each)
        # What a run does while it neither waits nor is in a tool, a call still under way included.
        last = self.timeline.runs[-1] if self.timeline.runs else None
        under_way = [
            (call.at, last.until)
            for _, call in own
            if call.ended_at is None and last and last.run.ended_at is None and call.at >= last.at
        ]
        model = list(without(self.active, [span for span, _ in own] + under_way))
        failed = [each for each in self.calls if each[1].failed]
        thinking = self.marks(((s, None) for s in model), "tone-0", lambda _, span: self._told("Model", span))
        waits = self.marks(
            self.waits, "tone-2", lambda why, span: self._told(f"Waited for you: {why[0]}", span)
        )
        lanes = [
            self._runs(),
            Lane("Model", self._length(model), thinking),
            *(Lane(kind, f"{len(c):,}", self._call_marks(c, TONES[kind])) for kind, c in kinds.items()),
            Lane("Failed calls", f"{len(failed):,}", self.marks(failed, "failed", self._calls), "failures"),
            Lane("Waiting for you", self._length(span for span, _ in self.waits), waits),
            *self._subagents(),
        ]
        return [lane for lane in lanes if lane.marks]

    def _path(self, points: Sequence[tuple[int, float]]) -> tuple[str, dict[int, tuple[int, float]], float]:
        """A value that holds until the next one. Each column shows its highest."""
        earlier = [point for point in points if point[0] < self.axis.start][-1:]
        columns: dict[int, tuple[int, float]] = {}
        for at, value in earlier + [point for point in points if self.axis.shows(point[0], point[0])]:
            column = bisect_right(self.edges, at)
            if value >= columns.setdefault(column, (at, value))[1]:
                columns[column] = (at, value)
        top = max((value for _, value in columns.values()), default=0)
        steps = (
            f"H{self.axis.x(at):.2f}V{100 - 92 * value / (top or 1):.1f}" for at, value in columns.values()
        )
        return f"M0 100{''.join(steps)}H100", columns, top

    def _curve(
        self, label: str, tone: str, points: Sequence[tuple[int, float]], say: Callable[[float], str]
    ) -> Curve:
        path, columns, top = self._path(points)
        shown = list(columns.values())
        spans = zip(shown, [at for at, _ in shown[1:]] + [self.axis.end], strict=False)
        marks = self.marks(
            (((at, until), value) for (at, value), until in spans),
            "hit",
            lambda values, span: tip(self.when(span[0]), (label, say(max(values)))),
        )
        return Curve(label, say(top), tone, path, marks)

    def curves(self) -> list[Curve]:
        requests = self.timeline.requests
        turns = [
            (r.at, r.context) for r in requests if r.purpose == "turn" and not r.subagent and not r.summed
        ]
        priced = [r for r in requests if r.cost_usd is not None]
        spent = list(zip((r.at for r in priced), accumulate(r.cost_usd or 0 for r in priced), strict=True))
        low = self.timeline.totals.lower_bound
        context = self._curve("Context", "tone-0", turns, words.tokens)
        context.marks.extend(
            self.marks(
                (((c.ended_at or c.at,) * 2, c) for c in self.timeline.compactions if not c.subagent),
                "compaction",
                lambda same, span: tip(
                    "Compaction", ("At", self.when(span[0])), ("By", same[0].trigger or "unknown")
                ),
            )
        )
        cost = self._curve("Cost", "tone-1", spent, lambda usd: words.money(usd, low))
        return [curve for curve in (context, cost) if curve.marks]

    def folds(self) -> list[Mark]:
        return self.marks(
            ((fold, None) for fold in self.axis.folds),
            "",
            lambda _, span: self._told("Nothing was seen", span),
        )
