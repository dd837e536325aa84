"""A timeline's curves: the size of the context, and the cost so far."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from runglass.reports import words
from runglass.web.charts.bars import tip
from runglass.web.charts.drawing import Drawing, Mark


class Curve(NamedTuple):
    label: str
    figure: str
    tone: str
    path: str
    marks: list[Mark]


def _path(
    drawing: Drawing, points: Sequence[tuple[int, float]]
) -> tuple[str, dict[int, tuple[int, float]], float]:
    """A value that holds until the next one. Each column shows its highest."""
    earlier = [point for point in points if point[0] < drawing.axis.start][-1:]
    columns: dict[int, tuple[int, float]] = {}
    for at, value in earlier + [point for point in points if drawing.axis.shows(point[0], point[0])]:
        column = bisect_right(drawing.edges, at)
        if value >= columns.setdefault(column, (at, value))[1]:
            columns[column] = (at, value)
    top = max((value for _, value in columns.values()), default=0)
    steps = (
        f"H{drawing.axis.x(at):.2f}V{100 - 92 * value / (top or 1):.1f}" for at, value in columns.values()
    )
    return f"M0 100{''.join(steps)}H100", columns, top


def _curve(
    drawing: Drawing, label: str, tone: str, points: Sequence[tuple[int, float]], say: Callable[[float], str]
) -> Curve:
    path, columns, top = _path(drawing, points)
    shown = list(columns.values())
    spans = zip(shown, [at for at, _ in shown[1:]] + [drawing.axis.end], strict=False)
    marks = drawing.marks(
        (((at, until), value) for (at, value), until in spans),
        "hit",
        lambda values, span: tip(drawing.when(span[0]), (label, say(max(values)))),
    )
    return Curve(label, say(top), tone, path, marks)


def curves(drawing: Drawing) -> list[Curve]:
    requests = drawing.timeline.requests
    turns = [(r.at, r.context) for r in requests if r.purpose == "turn" and not r.subagent and not r.summed]
    priced = [r for r in requests if r.cost_usd is not None]
    spent = list(zip((r.at for r in priced), accumulate(r.cost_usd or 0 for r in priced), strict=True))
    low = drawing.timeline.totals.lower_bound
    context = _curve(drawing, "Context", "tone-0", turns, words.tokens)
    context.marks.extend(
        drawing.marks(
            (((c.ended_at or c.at,) * 2, c) for c in drawing.timeline.compactions if not c.subagent),
            "compaction",
            lambda same, span: tip(
                "Compaction", ("At", drawing.when(span[0])), ("By", same[0].trigger or "unknown")
            ),
        )
    )
    cost = _curve(drawing, "Cost", "tone-1", spent, lambda usd: words.money(usd, low))
    return [curve for curve in (context, cost) if curve.marks]
