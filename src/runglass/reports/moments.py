"""A timeline as one list in the order of time, for a terminal or a spreadsheet."""

from typing import Literal

from msgspec import Struct

from runglass.reports.timeline import Call, Timeline


class Moment(Struct):
    at: int
    kind: Literal["checkout", "run", "subagent", "tool", "wait", "compaction"]
    name: str | None
    detail: str | None = None
    outcome: str | None = None
    seconds: float | None = None
    subagent: str | None = None
    cost_usd: float | None = None
    lower_bound: bool = False
    unpriced: bool = False


def moments(timeline: Timeline) -> list[Moment]:
    found = [Moment(c.at, "checkout", c.branch, c.commit and c.commit[:12]) for c in timeline.checkouts]
    for timed in timeline.runs:
        run = timed.run
        cost = (run.cost_usd, run.lower_bound, run.unpriced)
        found.append(Moment(timed.at, "run", run.category, run.prompt, run.state, run.active_s, None, *cost))
        found += [
            Moment(w.started_at, "wait", w.reason, seconds=_seconds(w.started_at, w.ended_at or timed.until))
            for w in timed.waits
        ]
    for lane in timeline.subagents:
        cost = (lane.cost_usd, lane.lower_bound, lane.unpriced)
        found.append(
            Moment(
                lane.at, "subagent", lane.type, None, None, _seconds(lane.at, lane.last_at), lane.id, *cost
            )
        )
    found += map(_of_call, timeline.tools)
    found += [
        Moment(c.at, "compaction", c.trigger, seconds=_seconds(c.at, c.ended_at), subagent=c.subagent)
        for c in timeline.compactions
    ]
    return sorted(found, key=lambda moment: moment.at)


def _seconds(since: int, until: int | None) -> float | None:
    return (until - since) / 1000 if until is not None and until > since else None


def _of_call(call: Call) -> Moment:
    files = ", ".join(
        f.path + (f" +{f.added} -{f.removed}" if f.added or f.removed else "") for f in call.files
    )
    return Moment(
        call.at,
        "tool",
        call.name,
        files or (None if call.command_class == "other" else call.command_class),
        "interrupted" if call.interrupted else "failed" if call.failed else None,
        None if call.duration_ms is None else call.duration_ms / 1000,
        call.subagent,
    )
