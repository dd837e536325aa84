"""The replay of a table of runs, and the fit of the prior, on a made-up table."""

import gzip
import json
import random
import subprocess
import sys
from math import log1p
from pathlib import Path

import pytest

from runglass.clock import iso
from runglass.forecast.forecaster import CHECKPOINTS, Forecaster, Moments
from runglass.forecast.history import History
from runglass.forecast.prior import shipped
from runglass.forecast.replay import Baseline, score
from scripts import fit_forecast
from tests.support.forecast_runs import HOUR, START, run, trace

ROOT = Path(__file__).parents[2]


def row(user, number, seconds, category="fix"):
    steps = [{"t": seconds, "kind": "response", "output_tokens": 9}]
    for t in range(3, int(seconds) - 2, 20):
        tool = {"tool": "Bash", "command_class": "test"}
        steps[-1:-1] = [
            {"t": t, "kind": "tool_start", **tool},
            {"t": t + 2, "kind": "tool_end", "ok": True, **tool},
        ]
    return {
        "user": user,
        "project": "p",
        "session": f"s{number}",
        "start": iso(START + number * HOUR),
        "duration_s": seconds,
        "outcome": "finished",
        "context_tokens": None,
        "steps": steps,
        "prompt": {"chars": 50 + number, "words": 9, "lines": 1, "category": category},
    }


def replayed(rows):
    Path("runs.jsonl.gz").write_bytes(
        gzip.compress("\r\n\r\n".join(map(json.dumps, rows)).encode("utf-8-sig"))
    )
    subprocess.run(
        [sys.executable, ROOT / "benchmarks" / "forecast.py", "runs.jsonl.gz", "out.jsonl"], check=True
    )
    lines = map(json.loads, Path("out.jsonl").read_text().splitlines())
    return {(line["run"], line["elapsed_s"]): line["quantiles"] for line in lines}


def test_the_benchmark_forecasts_every_checkpoint_and_each_user_starts_with_no_history():
    rows = [*(row("slow", number, 500) for number in range(10)), row("slow", 10, 40), row("new", 10, 40)]
    found, alone = replayed(rows), replayed(rows[-1:])
    assert found.keys() == {
        (n, at) for n, each in enumerate(rows) for at in CHECKPOINTS if at < each["duration_s"]
    }
    assert found[11, 15] == alone[0, 15]
    assert found[10, 0][2] > 2 * found[11, 0][2]


def test_the_shipped_prior_was_fitted_to_the_features_of_this_code():
    assert set(Moments(trace(run(0)), History()).at(0)) == set(shipped().scales)


def test_the_fit_finds_what_is_in_the_table_and_treats_cut_runs_as_longer():
    def fitted(cut_s):
        chance, users = random.Random(0), []
        for user in range(40):
            rows = []
            for number in range(6):
                category, usual = chance.choice([("docs", 20), ("test", 200)])
                seconds = usual * chance.lognormvariate(0, 0.3)
                rows.append(row(user, number, seconds, category))
                if seconds > cut_s and chance.random() < 0.5:
                    rows[-1] = row(user, number, cut_s, category) | {"outcome": "cancelled"}
            users.append(fit_forecast.examples([fit_forecast.forecast_table.trace(each) for each in rows]))
        forecaster = Forecaster(fit_forecast.fit(users, steps=200))
        asked = (fit_forecast.forecast_table.trace(row(0, 0, 9, category)) for category in ("docs", "test"))
        return [forecaster.quantiles(forecaster.follow(each), 0)[2] for each in asked]

    quick, slow = fitted(cut_s=50)
    assert 12 < quick < 35 and 130 < slow < 300


def test_the_score_is_the_pinball_loss_on_log_seconds():
    found = score([(9, [1, 3, 9, 19, 39]), (99, [1, 3, 9, 19, 39])])
    first = 0.1 * (log1p(9) - log1p(1)) + 0.25 * (log1p(9) - log1p(3))
    first += 0.25 * (log1p(19) - log1p(9)) + 0.1 * (log1p(39) - log1p(9))
    second = sum(
        q * (log1p(99) - log1p(s)) for q, s in ((0.1, 1), (0.25, 3), (0.5, 9), (0.75, 19), (0.9, 39))
    )
    assert found.loss == pytest.approx((first + second) / 10)
    assert (found.coverage_50, found.coverage_80) == (0.5, 0.5)
    assert (found.width_50, found.width_80, found.error_factor) == pytest.approx((5, 20, 10**0.5))


def test_the_baseline_is_a_shrunken_log_normal():
    baseline = Baseline()
    assert baseline.quantiles(trace(run(0)), 0)[2] == pytest.approx(66.686, abs=0.001)  # e to the 4.2
    for number in range(5):
        baseline.learn(trace(run(number, 403.429)))  # e to the 6: the usual is 5.1, and the category's 5.4.
    baseline.learn(trace(run(5, 3, end="interrupt")))
    assert baseline.quantiles(trace(run(6)), 0)[2] == pytest.approx(221.4, abs=0.1)
