"""The geometry of a stacked bar chart, in per cent of its plot, so that it fits any width."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

# Wider bars look like blocks, not like a series.
WIDEST = 7.0
MOST_LABELS = 8


class Layer(NamedTuple):
    label: str
    tone: str  # A class in `theme.css`.
    values: Sequence[float]  # One for each slot.


class Slot(NamedTuple):
    label: str  # On the axis.
    title: str
    link: str | None = None
    note: str = ""  # Why its figure is too low, if it is.


class Box(NamedTuple):
    y: float
    height: float
    tone: str


class Bar(NamedTuple):
    slot: Slot
    x: float
    boxes: list[Box]
    top: float
    total: str
    tip: str
    labelled: int  # 0: never; 1: where there is room; 2: always.


class Chart(NamedTuple):
    bars: list[Bar]
    step: float
    width: float
    ticks: list[tuple[float, str]]
    before: str  # The path of the period before.


def scale(highest: float, steps: int = 4) -> list[float]:
    """Round values from 0 that reach `highest`."""
    rough = (highest or 1) / steps
    power = 10 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    return [step * index for index in range(math.ceil((highest or 1) / step) + 1)]


def tip(heading: str, *rows: Sequence[str]) -> str:
    """For `data-tip`. Tabs and line ends part its cells, so a name cannot keep its own."""
    return "\n".join("\t".join(" ".join(cell.split()) for cell in row) for row in ([heading], *rows))


def stacked(
    slots: Sequence[Slot],
    layers: Sequence[Layer],
    words: Callable[[float], str],
    tick_words: Callable[[float], str],
    before: Sequence[float] = (),
) -> Chart:
    totals = [sum(layer.values[index] for layer in layers) for index in range(len(slots))]
    ticks = scale(max([0, *totals, *before]))
    step, every = 100 / max(len(slots), 1), math.ceil(len(slots) / MOST_LABELS)

    def high(value: float) -> float:
        return 100 * value / ticks[-1]

    bars = []
    for index, (slot, total) in enumerate(zip(slots, totals, strict=True)):
        top, boxes = 100.0, []
        present = [(layer, layer.values[index]) for layer in layers if layer.values[index]]
        for layer, value in present:
            top -= high(value)
            boxes.append(Box(round(top, 2), round(high(value), 2), layer.tone))
        rows: list[Sequence[str]] = [(layer.label, words(value), layer.tone) for layer, value in present]
        rows.append((f"Total, {slot.note}" if slot.note else "Total", words(total)))
        if index < len(before):
            rows.append(("Period before", words(before[index])))
        labelled = 0 if index % every else 1 if index // every % 2 else 2
        x = round(index * step, 3)
        bars.append(Bar(slot, x, boxes, round(top, 2), words(total), tip(slot.title, *rows), labelled))
    path = " ".join(
        f"{'V' if index else 'M0 '}{100 - high(value):.2f}H{(index + 1) * step:.2f}"
        for index, value in enumerate(before[: len(slots)] if any(before) else ())
    )
    marks = [(round(100 - high(tick), 2), tick_words(tick)) for tick in ticks]
    return Chart(bars, round(step, 3), round(min(step * 0.7, WIDEST), 3), marks, path)
