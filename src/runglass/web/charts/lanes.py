"""A timeline's lanes: runs, the model, tool calls, waits and subagents."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from runglass.reports import words
from runglass.reports.timeline import Call, Subagent
from runglass.web import labels
from runglass.web.charts.axis import Span, without
from runglass.web.charts.bars import tip
from runglass.web.charts.drawing import Drawing, Mark

# More subagents at once than this share lanes.
SUBAGENT_LANES = 6
KINDS = {"read": "Reading", "search": "Reading", "edit": "Editing", "shell": "Commands"}
TONES = {"Reading": "tone-4", "Editing": "tone-1", "Commands": "tone-6", "Other tools": "tone-rest"}


class Lane(NamedTuple):
    label: str
    figure: str
    marks: list[Mark]
    kind: str = ""


def _calls(drawing: Drawing, calls: list[Call], span: Span) -> str:
    failed = sum(bool(call.failed) for call in calls)
    if len(calls) > 1:
        return drawing.told(
            words.counted(len(calls), "call"), span, *[("Failed", f"{failed:,}")] * bool(failed)
        )
    [call] = calls
    about = ", ".join(file.path for file in call.files[:2]) or call.command_class
    heading = f"{call.name or 'A tool'}{' failed' * failed}{f': {about}' if about else ''}"
    return (
        drawing.told(heading, span)
        if call.duration_ms is not None
        else tip(heading, ("At", drawing.when(span[0])))
    )


def _call_marks(drawing: Drawing, calls: list[tuple[Span, Call]], tone: str) -> list[Mark]:
    """Failures last, so that nothing covers them."""
    passed, failed = (
        [each for each in calls if not each[1].failed],
        [each for each in calls if each[1].failed],
    )
    told = partial(_calls, drawing)
    return drawing.marks(passed, tone, told) + drawing.marks(failed, "failed", told)


def _length(drawing: Drawing, spans: Iterable[Span]) -> str:
    start, end = drawing.axis.start, drawing.axis.end
    return words.duration(sum(max(min(b, end) - max(a, start), 0) for a, b in spans) / 1000)


def _runs(drawing: Drawing) -> Lane:
    runs = [
        (n, run) for n, run in enumerate(drawing.timeline.runs, 1) if drawing.axis.shows(run.at, run.until)
    ]
    marks = []
    # Runs that went wrong are drawn last too.
    for state in ("finished", "unknown", "cancelled", "running", "waiting", "failed"):
        marks += drawing.marks(
            (((run.at, run.until), (n, run.run)) for n, run in runs if run.run.state == state),
            state,
            lambda same, span: drawing.told(
                f"Run {same[0][0]}: {same[0][1].prompt or labels.sentence(same[0][1].category)}"[:120]
                if len(same) == 1
                else words.counted(len(same), "run"),
                span,
                ("State", same[0][1].state),
            ),
        )
    return Lane("Runs", f"{len(runs):,}", marks, "runs")


def _subagents(drawing: Drawing) -> list[Lane]:
    rows: list[list[Subagent]] = []
    for each in drawing.timeline.subagents:
        if drawing.axis.shows(each.at, each.last_at):
            row = min(rows, key=lambda row: max(row[-1].last_at, each.at), default=None)
            if row is None or (row[-1].last_at > each.at and len(rows) < SUBAGENT_LANES):
                rows.append(row := [])
            row.append(each)

    def told(same: list[Subagent], span: Span) -> str:
        if len(same) > 1:
            return drawing.told(words.counted(len(same), "subagent"), span)
        cost = words.money(same[0].cost_usd, same[0].lower_bound, same[0].unpriced)
        return drawing.told(same[0].type, span, ("Tool calls", f"{same[0].tool_calls:,}"), ("Cost", cost))

    found: list[Lane] = []
    for row in rows:
        ids = {each.id for each in row}
        marks = drawing.marks((((each.at, each.last_at), each) for each in row), "tone-3 pale", told)
        marks += _call_marks(drawing, [each for each in drawing.calls if each[1].subagent in ids], "tone-3")
        found.append(Lane(*(("", "") if found else ("Subagents", f"{sum(map(len, rows)):,}")), marks))
    return found


def lanes(drawing: Drawing) -> list[Lane]:
    own = [each for each in drawing.calls if not each[1].subagent]
    kinds: dict[str, list[tuple[Span, Call]]] = {kind: [] for kind in TONES}
    for each in own:
        kinds[KINDS.get(each[1].action or "", "Other tools")].append(each)
    # What a run does while it neither waits nor is in a tool, a call still under way included.
    last = drawing.timeline.runs[-1] if drawing.timeline.runs else None
    under_way = [
        (call.at, last.until)
        for _, call in own
        if call.ended_at is None and last and last.run.ended_at is None and call.at >= last.at
    ]
    model = list(without(drawing.active, [span for span, _ in own] + under_way))
    failed = [each for each in drawing.calls if each[1].failed]
    thinking = drawing.marks(
        ((s, None) for s in model), "tone-0", lambda _, span: drawing.told("Model", span)
    )
    waits = drawing.marks(
        drawing.waits, "tone-2", lambda why, span: drawing.told(f"Waited for you: {why[0]}", span)
    )
    every = [
        _runs(drawing),
        Lane("Model", _length(drawing, model), thinking),
        *(Lane(kind, f"{len(c):,}", _call_marks(drawing, c, TONES[kind])) for kind, c in kinds.items()),
        Lane(
            "Failed calls",
            f"{len(failed):,}",
            _call_marks(drawing, failed, "failed"),
            "failures",
        ),
        Lane("Waiting for you", _length(drawing, [span for span, _ in drawing.waits]), waits),
        *_subagents(drawing),
    ]
    return [lane for lane in every if lane.marks]
