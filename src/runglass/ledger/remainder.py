"""What a client's own total has beyond the known requests: titles, suggestions and side questions.

Wherever the sum is in doubt it errs low, so that the ledger never exceeds the bill.
"""

from collections.abc import Iterable
from operator import attrgetter

from runglass.facts.model import BUCKETS, Facts, ModelTotal, Request, Total

_COUNTS = (*BUCKETS, "web_searches")
_counts_of = attrgetter(*_COUNTS)
_OUTPUT, _WRITE_5M, _WRITE_1H = map(_COUNTS.index, ("output", "cache_write_5m", "cache_write_1h"))


def is_fork(facts: Facts) -> bool:
    """A fork inherits its parent's total."""
    if facts.session.parent is not None:
        return True
    first_at = facts.requests[0].at if facts.requests else 0
    return any(
        (event.kind == "session_start" and event.detail == "fork")
        # It began from a summary, so the history that its total counts lies elsewhere.
        or (event.kind == "compaction_end" and event.at < first_at)
        for event in facts.events
    )


def inherited_total(fork: Facts, parent: Facts) -> Total | None:
    """The parent's total when the fork began, if the parent had written one since its last prompt."""
    began_at = min([r.at for r in fork.requests] + [e.at for e in fork.events], default=0)
    total = next((total for total in reversed(parent.totals) if total.at <= began_at), None)
    return total if total and _reach(parent, total) > began_at else None


def _reach(facts: Facts, total: Total) -> float:
    """A total has no time of its own. It counts the requests up to the next prompt, after a resume."""
    return min((e.at for e in facts.events if e.kind == "prompt" and e.at > total.at), default=float("inf"))


def side_calls(facts: Facts, inherited: Total | None = None) -> list[Request]:
    """`facts` are all of a session's. Of a fork whose inherited total is unknown, nothing can be told."""
    if not facts.totals or (inherited is None and is_fork(facts)):
        return []
    total = facts.totals[-1]
    reach = _reach(facts, total)
    left: dict[str, list[int]] = {}
    _add(left, total.models, 1)
    _add(left, inherited.models if inherited else (), -1)
    counted = [request for request in facts.requests if request.at < reach]
    _add(left, counted, -1)
    _settle_deficits(list(left.values()))
    if any(request.partial for request in counted):
        # The client guesses the output of a response that was cut off, and adds its guess to the total.
        for counts in left.values():
            counts[_OUTPUT] = 0
    return [
        Request(f"side:{model}", total.at, model, *counts, purpose="side", summed=True)  # type: ignore[arg-type,misc]
        for model, counts in left.items()
        if any(counts)
    ]


def _add(left: dict[str, list[int]], parts: Iterable[ModelTotal | Request], sign: int) -> None:
    for part in parts:
        model = part.model.removesuffix("[1m]")
        before = left.get(model) or [0] * len(_COUNTS)
        left[model] = [a + sign * b for a, b in zip(before, _counts_of(part), strict=True)]


def _settle_deficits(rows: list[list[int]]) -> None:
    """A total can know a model by another name than its requests do, and may not split cache writes.

    So what one cell lacks is taken from the other cells of its kind, largest first.
    """
    kinds = [(n,) for n in range(len(_COUNTS)) if n not in (_WRITE_5M, _WRITE_1H)] + [(_WRITE_5M, _WRITE_1H)]
    for kind in kinds:
        cells = sorted(((row, n) for row in rows for n in kind), key=lambda cell: -cell[0][cell[1]])
        owed = -sum(min(row[n], 0) for row, n in cells)
        for row, n in cells:
            paid = min(owed, max(row[n], 0))
            row[n], owed = max(row[n], 0) - paid, owed - paid
