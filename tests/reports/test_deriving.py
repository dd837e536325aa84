"""Deriving again from a restart point leaves the tables as deriving the whole session does."""

import pickle
import random

import pytest
from msgspec.structs import replace

from runglass.facts.events import Event
from runglass.facts.merge import select
from runglass.ledger.derive import derive
from runglass.reports.filters import Filter
from runglass.reports.usage import usage
from runglass.store import derived, sessions
from runglass.store.rollups import FILES, RUNS, SPEND, TOOLS, WAITS
from tests.reports.stories import (
    DAY,
    HOUR,
    MINUTE,
    PRICES,
    SECOND,
    M,
    T,
    call,
    event,
    request,
    run,
    session,
    store,
)

TABLES = (SPEND, RUNS, TOOLS, FILES, WAITS)


def contents(db):
    """Every derived row, without the numbers that only tell rows apart."""
    found = {"summaries": [(*row[1:-2], row[-1]) for row in db.rows("SELECT * FROM summaries")]}
    for table in TABLES:
        columns = ", ".join(("at", "project", "branch", "model", *table.own, *table.measures))
        found[table.name] = sorted(db.rows(f"SELECT {columns} FROM {table.name}"), key=repr)
        if table.keys:
            found[f"{table.name}_rollup"] = sorted(db.rows(f"SELECT * FROM {table.name}_rollup"))
    return found


def eventful(dice):
    """Runs that end in every way or not at all, with work between them and subagents that outlive them."""
    facts, time, context = [], T, 20_000
    for n in range(8):
        work, clock = [], time
        for _ in range(dice.randrange(4)):
            clock += dice.choice((SECOND, MINUTE, 7 * MINUTE))
            read, context = dice.choice((0, context, context)), context + 3000
            work.append(
                request(clock, cache_read=read, cache_write_5m=context - read, branch=dice.choice("ab"))
            )
            work.append(call(clock + 1, "Edit", path=dice.choice("pq"), added=1, failed=dice.random() < 0.2))
            if dice.random() < 0.3:
                work.append(event(clock + 2, "waiting", detail="permission", tool="Edit"))
        child = f"child{n}" if dice.random() < 0.4 else None
        if child:
            work.append(call(clock + 5, "Agent", action="delegate", child=child, child_type="Explore"))
        facts += run(time, *work, end=dice.choice(("stop", "stop", "interrupt", "failure", None)))
        if child:
            late = clock + dice.choice((500, 2 * MINUTE, 20 * MINUTE))
            if facts[-1].__class__ is Event and facts[-1].kind == "stop":
                facts[-1].count = dice.choice((None, 1))
            facts += [
                request(late, "small", input=50, subagent=child),
                event(late + 9, "subagent_stop", subagent=child),
            ]
        if dice.random() < 0.4:
            facts.append(request(clock + 90 * SECOND, input=7, purpose=dice.choice(("side", "compaction"))))
        time = clock + dice.choice((3 * SECOND, 3 * MINUTE, HOUR, DAY))
    return facts


def take(db, known, time, side_calls=(), **named):
    facts = session(*known, id="s", **named)
    stored = sessions.save(db, 0, facts.session, None)
    cut, previous = derived.restart_point(db, stored, time)
    rows = derive(select(facts, lambda fact: fact.at >= cut), previous, PRICES, list(side_calls))
    derived.replace(db, stored, cut, rows)
    return stored, cut


def test_facts_that_come_one_by_one_and_out_of_order_give_the_same_rows(db, database_url):
    restarts = 0
    for seed in range(60 if database_url.startswith("sqlite") else 4):
        dice = random.Random(seed)
        facts, known = eventful(dice), []
        for fact in sorted(facts, key=lambda fact: fact.at + dice.choice((0, 0, 0, 0, 5 * SECOND, 2 * HOUR))):
            known.append(fact)
            stored, cut = take(db, known, fact.at)
            restarts += cut > 0
        stepwise = contents(db)
        take(db, known, 0)
        assert stepwise == contents(db), f"seed {seed}"
        derived.remove(db, stored)
        assert not any(contents(db).values())
    assert restarts > 50


def two_runs():
    first = run(T, request(T + 1, input=M), call(T + 2, path="a.py"))
    return [*first, *run(T + HOUR, request(T + HOUR + 1, input=M))]


def test_a_live_event_costs_one_run_and_not_the_session(db):
    stored = store(db, session(*two_runs()))
    cut, previous = derived.restart_point(db, stored, T + 2 * HOUR)
    assert (cut, previous.started_at) == (T + HOUR, T)
    assert derived.restart_point(db, stored, T + MINUTE * 5) == (0, None)


def test_a_project_that_is_named_late_takes_the_earlier_runs_too(db):
    take(db, facts := two_runs(), 0, project=None)
    _, cut = take(db, facts, T + 2 * HOUR, project="shop")
    assert cut > 0
    assert [(row.key, row.cost_usd) for row in usage(db, Filter(), "project").rows] == [("shop", 2)]
    stepwise = contents(db)
    take(db, facts, 0, project="shop")
    assert stepwise == contents(db)


def test_side_calls_move_with_the_last_activity_and_count_once(db):
    side = request(T + 5, input=M, purpose="side", summed=True)
    take(db, facts := two_runs(), 0, [side])
    take(db, facts, 0, [replace(side, at=T + DAY, input=3 * M)])  # A new total derives the whole session.
    days = usage(db, Filter(), "day").rows
    assert [(row.cost_usd, row.side_cost_usd) for row in days] == [(2, 0), (3, 3)]


def test_side_calls_before_a_restart_point_outlast_a_later_fact(db):
    take(db, facts := two_runs(), 0, [request(T + 5, input=M, purpose="side", summed=True)])
    _, cut = take(db, facts, T + 2 * HOUR)
    assert cut > T + 5
    assert [(row.cost_usd, row.side_cost_usd) for row in usage(db, Filter(), "day").rows] == [(3, 1)]


def test_what_crosses_to_an_import_worker_and_back_can_be_pickled(db):
    stored = store(db, facts := session(*two_runs()))
    _, previous = derived.restart_point(db, stored, T + DAY)
    rows = derive(facts, None, PRICES, [])
    assert pickle.loads(pickle.dumps((rows, previous))) == (rows, previous)


@pytest.mark.parametrize("end", ["stop", None])
def test_stored_runs_are_found_by_whether_they_have_ended(db, end):
    stored = store(db, session(*run(T, request(T + 1, output=M), end=end)), member=4)
    [found] = derived.runs_of(db, stored)
    assert (found.cost, found.project, found.member) == (10 * 10**10, "github.com/acme/shop", 4)
    assert derived.open_runs(db) == derived.open_runs(db, 4) == ([] if end else [found])
    assert derived.ended_runs(db, 4, T) == ([found] if end else [])
    assert derived.open_runs(db, 5) == derived.ended_runs(db, 4, T + HOUR) == []
