"""Forecasts and `eval` on a real store."""

import json
import time

import pytest

from runglass import limits
from runglass.facts.refusal import Refusal
from runglass.forecast.forecaster import Forecaster
from runglass.forecast.prior import shipped
from runglass.forecast.steady import Follower
from runglass.ledger.forget import forget
from runglass.ledger.rebuild import runs_from
from runglass.ledger.record import record
from runglass.live import learning
from runglass.live.forecasts import Forecasts
from runglass.pricing.table import bundled
from runglass.store import forecast, sessions
from runglass.store.database import LOCAL
from runglass.store.runs import runs_of
from runglass.store.sqlite import open_sqlite
from tests.support.forecast_runs import HOUR, START, call, event, run, steady_work, suite, trace


def keep(db, *runs, member=LOCAL):
    with db.transaction(member):
        for facts in runs:
            record(db, member, facts, bundled())


def asked(forecasts, facts, elapsed_s, member=LOCAL):
    stored = sessions.find(forecasts.db, member, "claude_code", facts.session.id)
    latest = runs_of(forecasts.db, stored)[-1].run
    return forecasts.of(stored, latest, latest.started_at + round(elapsed_s * 1000))


def history(count, seconds=200, first=0, **options):
    return [run(n, seconds + n, steady_work(seconds), **options) for n in range(first, first + count)]


def test_a_live_forecast_is_the_one_that_a_replay_gives(db):
    earlier, going = history(12, session="long"), run(12, None, steady_work(50), session="long")
    keep(db, *earlier, going)
    forecaster = Forecaster(shipped())
    for facts in earlier:
        forecaster.learn(trace(facts))
    assert asked(Forecasts(db), going, 55) == Follower(forecaster, trace(going)).at(55)


def test_each_event_and_tick_gives_a_new_forecast(db):
    going, forecasts = run(0, None, steady_work(30)), Forecasts(db)
    keep(db, going)
    first, later = asked(forecasts, going, 30), asked(forecasts, going, 33)
    plan = run(0, None, [call(32, 32, "plan", plan_done=0, plan_total=9)])
    keep(db, plan.__replace__(events=[]))
    planned = asked(forecasts, going, 33)
    assert first != later and planned.p50 > 2 * later.p50
    assert planned == asked(Forecasts(db), going, 33)


def test_a_forecast_pauses_while_the_run_waits(db):
    going = run(0, None, [call(20, None, "edit")], [event(21, "waiting", detail="permission")])
    forecasts = Forecasts(db)
    keep(db, going.__replace__(events=going.events[:1]))
    before = asked(forecasts, going, 21)
    keep(db, going)
    assert asked(forecasts, going, 500) is None
    keep(db, going.__replace__(events=run(0, None, [], [event(1500, "busy")]).events[1:]))
    assert asked(forecasts, going, 1500) == before


def test_a_task_list_from_the_run_before_counts(db):
    tasks = [call(n, n, "plan", task=str(n), task_status="pending") for n in range(1, 10)]
    begun = [call(5, 5, "plan", task="1", task_status="in_progress")]
    inherits, fresh = run(1, None, begun, session="planned"), run(1, None, [], session="other")
    keep(db, run(0, 20, tasks, session="planned"), inherits)
    stored = sessions.find(db, LOCAL, "claude_code", "planned")
    [(facts, previous)] = runs_from(db, stored, START + HOUR)
    assert (len(previous.tasks), facts.run.plan_total) == (9, 9)
    keep(db, fresh)
    assert asked(Forecasts(db), inherits, 6).p50 > 2 * asked(Forecasts(db), fresh, 6).p50


def test_a_run_is_learnt_once_by_whichever_process_comes_first(db):
    keep(db, *history(10))
    assert [learning.learner(db, LOCAL).new_runs for _ in range(2)] == [10, 0]
    keep(db, *history(2, first=10))
    learnt = learning.learner(db, LOCAL)
    assert (learnt.new_runs, learnt.forecaster.learnt.history.count("length")) == (2, 12)


def test_an_import_of_older_history_is_learnt_in_its_order(db):
    keep(db, *history(3, first=50))
    learning.learner(db, LOCAL)
    keep(db, *history(25))
    assert learning.learner(db, LOCAL).new_runs == 28


def test_what_another_version_learnt_is_learnt_again(db):
    keep(db, *history(3))
    with db.transaction():
        forecast.save(db, LOCAL, "learnt", "0 another prior", b"in another form")
    assert learning.learner(db, LOCAL).new_runs == 3


def test_members_learn_apart_and_one_moment_learns_only_so_much(db, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LEARNT_RUNS", 10)
    going, forecasts = run(50), Forecasts(db)
    for member, seconds in ((1, 8), (2, 900)):
        keep(db, *history(12, seconds), going, member=member)
    quick, unlearnt = (asked(forecasts, going, 1, member).p50 for member in (1, 2))
    assert forecast.stamp(db, 2, "learnt") is None
    assert quick < unlearnt < asked(forecasts, going, 1.001, 2).p50 / 2


def test_a_command_has_a_usual_time_once_it_has_run_twice(db):
    forecasts, seen = Forecasts(db), []
    for number, seconds in enumerate((100, 120, 3000)):
        keep(db, run(number, seconds + 9, [suite(5, 5 + seconds)]))
        seen.append(forecasts.usual_ms("suite"))
    assert seen == [None, 110_000, 120_000]
    assert forecasts.usual_ms("another") is forecasts.usual_ms("suite", member=7) is None


def test_what_is_forgotten_is_unlearnt(db):
    secret = [run(n, 90, [suite(5, 80)], project="hush", session=f"hush-{n}") for n in range(3)]
    keep(db, *secret, *history(2, first=5))
    forecasts = Forecasts(db)
    assert forecasts.usual_ms("suite") and b"hush" in forecast.load(db, LOCAL, "learnt")[1]
    forget(db, LOCAL, Refusal(projects=("hush",)), bundled())
    assert forecast.load(db, LOCAL, "learnt") is None
    assert forecasts.usual_ms("suite") is None
    assert b"hush" not in forecast.load(db, LOCAL, "learnt")[1]


def test_the_pages_evaluation_is_made_again_once_a_tenth_is_new(db):
    seen = []
    for first, count in ((0, 29), (29, 1), (30, 3), (33, 1)):
        keep(db, *history(count, 20, first))
        found = learning.recent_evaluation(db)
        seen.append((found.runs, found.forecast is not None))
    assert seen == [(29, False), (30, True), (30, True), (34, True)]


@pytest.fixture
def own(home):
    db = open_sqlite(home.store)
    yield db
    db.close()


def test_eval_says_when_there_are_too_few_runs(cli, own):
    keep(own, *history(4))
    assert "Too few runs to judge the forecast: 4 finished, and it takes 30." in cli("eval").stdout
    assert json.loads(cli("eval", "--json").stdout)["forecast"] is None


def test_eval_sets_the_forecast_beside_the_baseline(cli, own):
    keep(own, *history(35), *history(5, first=35, project="other"), run(40, 7, end="interrupt"))
    result, shown = json.loads(cli("eval", "--json").stdout), cli("eval").stdout
    assert (result["runs"], result["other_runs"], result["points"]) == (40, 1, 200)
    assert f"{result['forecast']['loss']:.3f}" in shown and f"{result['baseline']['loss']:.3f}" in shown
    assert max(map(len, shown.splitlines())) <= 80
    assert f"loss,{result['forecast']['loss']}," in cli("eval", "--csv").stdout
    assert json.loads(cli("eval", "--json", "--project", "other").stdout)["runs"] == 5


def test_a_running_run_has_its_forecast_in_the_commands(cli, own):
    going = run((time.time() * 1000 - START - 20_000) / HOUR, None, [call(3, 4)], session="going")
    keep(own, going)
    [listed] = json.loads(cli("runs", "--json").stdout)["runs"]
    assert 0 < listed["forecast"]["p10"] < listed["forecast"]["p50"] < listed["forecast"]["p90"]
    assert any(words in cli("status").stdout for words in ("almost done", "a few minutes"))
