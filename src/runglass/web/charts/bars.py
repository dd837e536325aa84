"""The geometry of a stacked bar chart, in per cent of its plot, so that it fits any width."""

import math
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import NamedTuple

# Wider bars look like blocks, not like a series.
WIDEST = 7.0
MOST_LABELS = 8


class Layer(NamedTuple):
    label: str
    tone: str  # A class in `theme.css`.
    values: Sequence[float]  # One for each slot.
    texts: Sequence[str] = ()  # Each value in words, where the number alone does not tell all.


class Slot(NamedTuple):
    label: str  # On the axis, where there is room for it. It may be empty.
    title: str
    link: str | None = None
    lower_bound: bool = False
    total: str = ""  # In words, where the number alone does not tell all.
    unpriced: bool = False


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
    before: str  # A path: the period before, as wider bars behind these.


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
    step, named = 100 / max(len(slots), 1), [index for index, slot in enumerate(slots) if slot.label]
    labelled = dict(zip(named[:: math.ceil(len(named) / MOST_LABELS) or 1], cycle((2, 1))))

    def high(value: float) -> float:
        return 100 * value / ticks[-1]

    bars = []
    for index, (slot, total) in enumerate(zip(slots, totals, strict=True)):
        top, boxes = 100.0, []
        rows: list[Sequence[str]] = []
        for layer in layers:
            if value := layer.values[index]:
                top -= high(value)
                boxes.append(Box(round(top, 2), round(high(value), 2), layer.tone))
            if text := layer.texts[index] if layer.texts else words(value) if value else "":
                rows.append((layer.label, text, layer.tone))
        whole = slot.total or words(total)
        rows.append(("Total", whole))
        if index < len(before):
            rows.append(("Period before", words(before[index])))
        x = round(index * step, 3)
        bars.append(Bar(slot, x, boxes, round(top, 2), whole, tip(slot.title, *rows), labelled.get(index, 0)))
    width = min(step * (0.56 if any(before) else 0.7), WIDEST)
    wider = min(step * 0.84, width * 1.5)
    path = "".join(
        f"M{index * step + (step - wider) / 2:.2f} 100V{100 - high(value):.2f}h{wider:.2f}V100z"
        for index, value in enumerate(before[: len(slots)])
        if value
    )
    marks = [(round(100 - high(tick), 2), tick_words(tick)) for tick in ticks]
    return Chart(bars, round(step, 3), round(width, 3), marks, path)
