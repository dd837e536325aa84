"""Breaks predictions down into the tables of docs/forecast.md.

python benchmarks/forecast_report.py RUNS.jsonl.gz PREDICTIONS.jsonl
"""

import argparse
import json
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import fmean, median, quantiles
from typing import NamedTuple

import forecast_table

from runglass.forecast.forecaster import CHECKPOINTS, Forecaster, checkpoints
from runglass.forecast.outlook import outlook, range_text
from runglass.forecast.prior import shipped
from runglass.forecast.replay import Baseline, in_order, score
from runglass.forecast.steady import Follower
from runglass.forecast.trace import Trace


class Scored(NamedTuple):
    user: int
    earlier_runs: int
    elapsed_s: int
    left_s: float
    ours: list[float]
    baseline: list[float]


def scored(user: int, traces: list[Trace], given: list[dict[int, list[float]]]) -> list[Scored]:
    """Finished runs with no question to the user: a table does not say how long the answer took."""
    baseline, points = Baseline(), []
    for earlier, index in enumerate(in_order(traces, baseline.learn)):
        trace = traces[index]
        if trace.ending.finished and trace.ending.telling and all(s.work != "ask" for s in trace.steps):
            for at in checkpoints(trace.ending.duration_s - 0.5):
                left_s, theirs = trace.ending.duration_s - at, baseline.quantiles(trace, at)
                points.append(Scored(user, earlier, at, left_s, given[index][at], theirs))
    return points


def gain(points: list[Scored]) -> float:
    ours, theirs = (
        score([(p.left_s, p.ours) for p in points]),
        score([(p.left_s, p.baseline) for p in points]),
    )
    return 1 - ours.loss / theirs.loss


def row(title: str, points: list[Scored]) -> None:
    if points:
        ours = score([(point.left_s, point.ours) for point in points])
        held = f"{gain(points):.1%} | {ours.coverage_50:.0%} | {ours.coverage_80:.0%}"
        wide = f"{ours.width_50:.1f}x | {ours.width_80:.0f}x"
        print(f"| {title} | {len(points):,} | {held} | {wide} | {ours.error_factor:.1f}x |")


def steadiness(users: list[list[Trace]], runs_each: int = 10) -> None:
    """Follows some runs second by second, and counts how often the words change."""
    raw = shown = seconds = 0
    for traces in users:
        forecaster = Forecaster(shipped())
        for index in in_order(traces[:runs_each], forecaster.learn):
            follower = Follower(forecaster, traces[index])
            ticks = [follower.at(s) for s in range(min(int(traces[index].ending.duration_s), 600))]
            fives = [(f.p10, f.p25, f.p50, f.p75, f.p90) for f in ticks]
            raw += sum(a != b for a, b in pairwise((outlook(q), range_text(q[1], q[3])) for q in fives))
            shown += sum(a != b for a, b in pairwise((f.outlook, f.range_text) for f in ticks))
            seconds += len(ticks)
    print(
        f"\nChanges of the words a minute: {60 * shown / seconds:.1f}; unsteadied, {60 * raw / seconds:.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("predictions", type=Path)
    arguments = parser.parse_args()
    rows = forecast_table.read(arguments.table)
    given: dict[int, dict[int, list[float]]] = defaultdict(dict)
    for line in map(json.loads, arguments.predictions.read_text().splitlines()):
        given[line["run"]][line["elapsed_s"]] = line["quantiles"]
    numbers = list(forecast_table.by_user(rows).values())
    users = [[forecast_table.trace(rows[number]) for number in own] for own in numbers]
    each = [scored(user, users[user], [given[n] for n in own]) for user, own in enumerate(numbers)]
    points = [point for own in each for point in own]

    print("| Moments | Forecasts | Gain | 50% held | 80% held | 50% width | 80% width | Typical error |")
    row("All", points)
    for at in CHECKPOINTS:
        row(f"After {at} s", [point for point in points if point.elapsed_s == at])
    for low, high in ((0, 10), (10, 100), (100, len(rows))):
        row(f"A user's runs {low + 1} to {high}", [p for p in points if low <= p.earlier_runs < high])

    print("\n| Outlook | Share | Seconds really left: p10, median, p90 |")
    for words in ("almost done", "a few minutes", "time for something else"):
        if len(left := [point.left_s for point in points if outlook(point.ours) == words]) > 1:
            really = ", ".join(f"{seconds:.0f}" for seconds in quantiles(left, n=10)[::4])
            print(f"| {words} | {len(left) / len(points):.0%} | {really} |")

    if large := [own for own in each if len(own) >= 100]:
        gains = sorted(map(gain, large))
        held = sorted(fmean(p.ours[0] <= p.left_s <= p.ours[4] for p in own) for own in large)
        print(f"\nOf {len(large)} users with 100 forecasts or more: gain {gains[0]:.1%} to {gains[-1]:.1%},")
        print(f"median {median(gains):.1%}; the 80% range held {held[0]:.0%} to {held[-1]:.0%}")
    steadiness(users)


if __name__ == "__main__":
    main()
