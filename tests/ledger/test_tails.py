"""A long run is carried on in memory, and gives the rows and the forecast that deriving all of it gives."""

import random
from contextlib import closing, suppress

import pytest
from msgspec.structs import replace

from runglass.facts.merge import BY_REQUEST_ID, MINTED
from runglass.facts.model import Facts, FileUse, ModelTotal, Request, ToolCall, Total
from runglass.facts.refusal import Refusal
from runglass.ledger import record as recording
from runglass.ledger.forget import forget
from runglass.ledger.rebuild import rederive
from runglass.ledger.record import record
from runglass.ledger.tail import Tails
from runglass.live.forecasts import Forecasts
from runglass.pricing.table import bundled
from runglass.runs.work import Work
from runglass.store import sessions
from runglass.store.pool import connect
from runglass.store.runs import runs_of
from tests.reports.test_deriving import contents
from tests.support.story import Story

PRICES = bundled()


def long_session(dice, steps):
    """Each fact with when it arrives: few prompts, much work, and second witnesses that come late."""
    story, arrivals, t, turn, context = Story(), [], 0.0, 0, 20_000
    branch, model, minting = "a", "claude-sonnet-4-6", dice.random() < 0.15

    def arrives(fact, delay=0):
        arrivals.append((fact.at + 1000 * (delay + dice.choice([0] * 30 + [5, 70, 1500])), fact))

    for _ in range(steps):
        t += dice.choice([0, 1, 8, 40, 100, 100, 250] * 5 + [1000])
        luck, id = dice.random(), f"turn-{turn}"
        subagent = dice.choice([None, None, None, f"x{turn}", f"y{turn}"])
        branch = dice.choice("ab") if dice.random() < 0.02 else branch
        model = dice.choice(["claude-sonnet-4-6", "claude-haiku-4-5"]) if dice.random() < 0.02 else model
        if not arrivals or luck < 0.02:
            turn += 1
            story.event(
                t + dice.choice([0, 4]), "prompt", f"turn-{turn}", detail=dice.choice([None, "report"])
            )
            arrives(story.told[-1])
        elif luck < 0.04:
            arrives(story.stop(t, id, count=dice.choice([None, 0, 1, 1])).told[-1])
        elif luck < 0.045:
            arrives(Total(f"total{t:09.0f}", story.at(t), (ModelTotal(model, int(t) * 900),)))
        elif luck < 0.10:
            arrives(story.asks(t + 0.5, dice.choice(["Bash", None]), subagent=subagent).told[-1])
        elif luck < 0.16:
            kind = dice.choice(
                ["busy", "subagent_start", "subagent_stop", "compaction_end", "slept", "alive"]
            )
            fields = {"detail": dice.choice(["Explore", "Plan"]), "count": 50_000 * (kind == "slept")}
            arrives(story.event(t, kind, subagent=subagent, **fields).told[-1])
        elif luck < 0.58:
            name = dice.choice(["Bash", "Bash", "Edit", "Read", "Agent", "Ask"])
            start = story.tool(
                t, None, name, id, subagent=subagent, files=(FileUse(dice.choice("pq")),)
            ).told[-1]
            took = dice.choice([0, 1, 1, 1, 30, 200, 1200])
            end = ToolCall(start.key, story.at(t + took), ended_at=story.at(t + took), failed=luck < 0.25)
            end.subagent, end.interrupted = subagent, dice.random() < 0.01
            if name == "Agent":
                end.child, end.child_type, end.background = (
                    dice.choice("xy") + str(turn),
                    "Explore",
                    luck < 0.4,
                )
            elif name == "Read" and luck < 0.4:
                end.task, end.task_status = dice.choice("123"), dice.choice(["pending", "completed"])
            if minting:
                arrives(replace(start, key=MINTED + start.key))
            arrives(replace(start, hook=not minting), 2000 * minting)
            arrives(replace(start, at=max(start.at - dice.choice([50, 90_000]), story.start), hook=False), 3)
            if dice.random() < 0.95:
                arrives(end, 2000 * minting)
        else:
            read, context = dice.choice([0, context, context]), context + 500
            fields = {"cache_read": read, "cache_write_5m": context - read, "branch": branch, "output": 9}
            request = story.response(t, id, model, subagent=subagent, **fields).told[-1]
            request.request_id, request.purpose = f"of-{request.key}", dice.choice(["turn"] * 9 + ["side"])
            arrives(request, dice.choice([0, 0, 0, 120]))
            if dice.random() < 0.3:
                at = request.at + dice.choice([1000, 100_000])
                arrives(replace(request, key=BY_REQUEST_ID + request.request_id, at=at, output=12))
    return story, [fact for _, fact in sorted(arrivals, key=lambda each: each[0])]


def bundle(story, fact):
    return Facts(story.session, totals=[fact]) if isinstance(fact, Total) else story.facts([fact])


def stored_of(db):
    return sessions.find(db, 0, "claude_code", "session-1")


def derived_whole(db):
    with suppress(ZeroDivisionError), db.transaction():
        rederive(db, stored_of(db), PRICES)
        rows = contents(db)
        raise ZeroDivisionError
    return rows


@pytest.mark.parametrize("seed", range(6))
def test_after_each_fact_the_rows_are_those_of_the_whole_session(db, database_url, seed):
    story, facts = long_session(random.Random(seed), 120 if database_url.startswith("sqlite") else 20)
    for n, fact in enumerate(facts):
        record(db, 0, bundle(story, fact), PRICES)
        assert contents(db) == derived_whole(db), f"fact {n}: {fact}"


@pytest.mark.parametrize("seed", range(3))
def test_a_forecast_that_has_followed_a_run_is_that_of_a_new_process(home, seed):
    story, facts = long_session(random.Random(seed), 80)
    with closing(connect(f"sqlite:///{home.store}")) as db:
        following, calls, compared = Forecasts(db), {}, 0
        for fact in facts:
            record(db, 0, bundle(story, fact), PRICES)
            for found in runs_of(db, stored_of(db)):
                if calls.get(found.run.id) == found.run.tool_calls:
                    continue
                calls[found.run.id] = found.run.tool_calls
                asked = stored_of(db), found.run, found.run.last_at
                assert following.of(*asked) == Forecasts(db).of(*asked)
                compared += found.run.state == "running"
    assert compared > 10


def working(hours):
    story = Story().prompt(0, "one")
    for minute in range(60 * hours):
        story.response(60 * minute + 1, "one").tool(60 * minute + 2, 60 * minute + 3, id="one")
    return story


def test_a_new_fact_makes_no_more_work_late_in_a_run_than_early(db, monkeypatch):
    sorted_again, add = [], Work.add
    monkeypatch.setattr(Work, "add", lambda work, fact: sorted_again.append(fact) or add(work, fact))
    counts = []
    for member, hours in enumerate((1, 12)):
        story, forecasts = working(hours), Forecasts(db)
        for second in range(4):
            sorted_again.clear()
            record(db, member, story.tool(3600 * hours + second, id="one").news(), PRICES)
            stored = sessions.find(db, member, "claude_code", "session-1")
            [found] = runs_of(db, stored)
            assert forecasts.of(stored, found.run, found.run.last_at)
        counts.append(len(sorted_again))
    assert counts[0] == counts[1] < 80


def test_what_was_rolled_back_forgotten_or_written_by_another_process_is_noticed(db, monkeypatch):
    story = working(1)

    def step(t):
        facts = story.tool(t, t + 1, id="one").news()
        record(db, 0, facts, PRICES)
        return facts

    def calls():
        assert contents(db) == derived_whole(db)
        return runs_of(db, stored_of(db))[-1].run.tool_calls

    step(3600), step(3602)
    with suppress(ZeroDivisionError), db.transaction():
        lost = step(3604)
        raise ZeroDivisionError
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(recording, "_tails", Tails())
        step(3606)
    assert record(db, 0, lost, PRICES)
    assert calls() == 64

    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(recording, "_tails", Tails())
        step(100)
    step(3608)
    assert calls() == 66

    forget(db, 0, Refusal(since=story.at(600), until=story.at(1200)), PRICES)
    step(3610)
    assert calls() == 57


def test_side_calls_stand_while_a_resumed_session_goes_on(db):
    story = Story().prompt(0, "one").response(1, "one").stop(2, "one")
    total = Total("total", story.at(2), (ModelTotal("claude-sonnet-4-6", 150),))
    record(db, 0, replace(story.news(), totals=[total]), PRICES)
    record(db, 0, story.prompt(500, "two").news(), PRICES)
    record(db, 0, story.response(501, "two").news(), PRICES)
    assert db.rows("SELECT SUM(input), SUM(side_tokens) FROM spend") == [(250, 50)]
    late = Request("late-request-of-the-first-run", story.at(1.5), "claude-sonnet-4-6", 20, prompt_id="one")
    record(db, 0, story.facts([late]), PRICES)
    assert db.rows("SELECT SUM(input), SUM(side_tokens) FROM spend") == [(250, 30)]
