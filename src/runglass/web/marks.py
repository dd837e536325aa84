"""What a timeline is drawn from. Positions are in per cent of its axis."""

from typing import NamedTuple


class Mark(NamedTuple):
    x: float
    width: float
    tone: str
    tip: str
    start: int
    end: int


class Lane(NamedTuple):
    label: str
    figure: str
    marks: list[Mark]
    kind: str = ""


class Curve(NamedTuple):
    label: str
    figure: str
    tone: str
    path: str
    marks: list[Mark]
