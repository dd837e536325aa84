"""A timeline's axis. A session can span days and work for minutes, so long pauses are folded."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

Span = tuple[int, int]
# A shorter pause is drawn to scale.
FOLD_FROM_MS = 90_000
# A folded pause is this wide, as a share of the working time; all together are at most the second share.
FOLD_SHARE, ALL_FOLDS_SHARE = 0.03, 0.3


def merged(spans: Iterable[Span]) -> list[Span]:
    found: list[Span] = []
    for start, end in sorted(spans):
        if found and start <= found[-1][1]:
            if end > found[-1][1]:
                found[-1] = (found[-1][0], end)
        else:
            found.append((start, max(start, end)))
    return found


def without(spans: Iterable[Span], holes: Iterable[Span]) -> Iterator[Span]:
    cuts, index = merged(holes), 0
    for start, end in merged(spans):
        while index < len(cuts) and cuts[index][0] < end:
            if cuts[index][0] > start:
                yield start, cuts[index][0]
            start = max(start, cuts[index][1])
            if start >= end:
                break
            index += 1
        if start < end:
            yield start, end


class Axis:
    """Maps the times from `start` to `end` to positions from 0 to 100."""

    def __init__(self, start: int, end: int, busy: Iterable[Span]) -> None:
        self.start, self.end = start, max(end, start + 1)
        pauses = [(a, b) for a, b in without([(start, self.end)], busy) if b - a > FOLD_FROM_MS]
        working = max(self.end - start - sum(b - a for a, b in pauses), 1000)
        width = working * min(FOLD_SHARE, ALL_FOLDS_SHARE / max(len(pauses), 1))
        self.folds = [(a, b) for a, b in pauses if b - a > width]
        self.times, lengths = [start], [0.0]
        for a, b in self.folds:
            lengths += [lengths[-1] + a - self.times[-1], lengths[-1] + a - self.times[-1] + width]
            self.times += [a, b]
        lengths.append(lengths[-1] + self.end - self.times[-1])
        self.times.append(self.end)
        self.places = [100 * length / lengths[-1] for length in lengths]

    def x(self, at: int) -> float:
        if at <= self.start or at >= self.end:
            return 0.0 if at <= self.start else 100.0
        n = bisect_right(self.times, at)
        share = (at - self.times[n - 1]) / (self.times[n] - self.times[n - 1])
        return self.places[n - 1] + share * (self.places[n] - self.places[n - 1])

    def time(self, x: float) -> int:
        if x >= 100:
            return self.end
        n = bisect_right(self.places, x)
        share = (x - self.places[n - 1]) / (self.places[n] - self.places[n - 1])
        return self.times[n - 1] + round(share * (self.times[n] - self.times[n - 1]))

    def shows(self, start: int, end: int) -> bool:
        return start <= self.end and end >= self.start
