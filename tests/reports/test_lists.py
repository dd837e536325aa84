import pytest

from runglass import clock, limits
from runglass.cli.output import print_json, print_json_list
from runglass.errors import UserError
from runglass.reports import insights
from runglass.reports.filters import Filter, zone_named
from runglass.reports.moments import moments
from runglass.reports.runs import runs
from runglass.reports.sessions import session_named, sessions, short_ids
from runglass.reports.timeline import timeline
from runglass.store import heard
from tests.reports.stories import (
    DAY,
    HOUR,
    LATER,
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

ALL = Filter(zone=zone_named("UTC"))


def ids(found):
    return [row.session_id for row in found.sessions]


def test_a_runs_cost_is_unknown_and_not_zero_without_tokens_or_without_a_price(db):
    mixed = run(T + 2 * HOUR, request(T + 2 * HOUR + 1, input=M), request(T + 2 * HOUR + 2, "new", input=1))
    store(db, session(*run(T, call(T + 1)), *run(T + HOUR, request(T + HOUR + 1, "new", input=9)), *mixed))
    found = [(row.cost_usd, row.tokens, row.unpriced, row.lower_bound) for row in runs(db, ALL, LATER)]
    assert found == [(1, M + 1, True, True), (None, 9, True, True), (None, None, False, False)]


def test_a_limit_keeps_the_latest_or_the_dearest_runs(db):
    for n, millions in enumerate((1, 3, 2)):
        store(db, session(*run(T + n * HOUR, request(T + n * HOUR + 1, input=millions * M))))
    assert [row.cost_usd for row in runs(db, ALL, LATER, 2)] == [2, 3]
    assert [row.cost_usd for row in runs(db, ALL, LATER, 2, "dearest")] == [3, 2]
    assert [row.cost_usd for row in runs(db, Filter(until=T + HOUR), LATER, 2)] == [1]


def states(db, stored, now):
    [outcome] = insights.outcomes(db, ALL, now)
    assert outcome.finished == 0
    return {
        runs(db, ALL, now)[0].state,
        sessions(db, ALL, now).sessions[0].state,
        timeline(db, stored.id, PRICES, now).runs[0].run.state,
        {(1, 0): "running", (0, 1): "unknown"}[outcome.open, outcome.unknown],
    }


def test_an_open_run_that_fell_silent_is_unknown_in_every_report(db):
    stored = store(db, session(*run(T, request(T + 1, input=1), end=None)))
    assert states(db, stored, T + MINUTE) == {"running"}
    assert runs(db, ALL, T + MINUTE)[0].active_s == sessions(db, ALL, T + MINUTE).sessions[0].active_s == 60
    assert states(db, stored, LATER) == {"unknown"}


def test_a_run_on_a_silent_machine_is_unknown_and_its_clock_stands(db):
    stored = store(db, session(*run(T, request(T + SECOND, input=1), end=None), id="s"), member=3)
    heard.note(db, 3, [("claude_code", "s")], T - DAY)
    assert states(db, stored, T + MINUTE) == {"unknown"}
    [row] = runs(db, ALL, T + MINUTE)
    assert (row.active_s, row.ended_at) == (1, clock.iso(T + SECOND))


@pytest.fixture
def three(db):
    long = [
        *run(T, request(T + 1, input=M), text="Fix the Größe of 100%"),
        *run(T + 9 * DAY, text="then deploy"),
    ]
    store(db, session(*long, id="long"), member=1)
    store(
        db,
        session(*run(T + DAY, request(T + DAY + 1, "small", input=30 * M)), id="dear", title="Login"),
        member=2,
    )
    store(
        db, session(*run(T + 2 * DAY, call(T + 2 * DAY + 1, failed=True)), id="dearth", project="z"), member=2
    )


def test_sessions_are_sorted_and_paged(db, three):
    assert ids(sessions(db, ALL, LATER)) == ["long", "dearth", "dear"]
    assert ids(sessions(db, ALL, LATER, "started", descending=False)) == ["long", "dear", "dearth"]
    page = sessions(db, ALL, LATER, "cost", offset=1, limit=1)
    assert (ids(page), page.total) == (["long"], 3)
    [row] = sessions(db, ALL, LATER, "failures", limit=1).sessions
    assert (row.session_id, row.tool_failures, row.cost_usd, row.tokens) == ("dearth", 1, None, None)


def test_a_filter_chooses_the_sessions_that_did_something_in_it(db, three):
    assert ids(sessions(db, Filter(since=T + HOUR, until=T + 2 * DAY), LATER)) == ["dear"]
    assert ids(sessions(db, Filter(model="big"), LATER)) == ["long"]
    assert ids(sessions(db, Filter(model="big", since=T + 20 * DAY), LATER)) == []
    assert ids(sessions(db, Filter(members=(2,), project="z"), LATER)) == ["dearth"]


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("GRÖSSE deploy", ["long"]),
        ("login", ["dear"]),
        ("%", ["long"]),
        ("_", []),
        ("fix login", []),
        ("\0", []),
    ],
)
def test_a_search_finds_every_word_as_text_in_any_case(db, three, search, found):
    assert ids(sessions(db, ALL, LATER, search=search)) == found


def test_a_search_that_is_too_long_is_refused(db):
    with pytest.raises(UserError, match="at most 10 words"):
        sessions(db, ALL, LATER, search="a " * 11)


def test_a_session_is_named_by_its_id_or_by_a_beginning_that_only_it_has(db, three):
    assert session_named(db, "LO") == session_named(db, "long")
    assert session_named(db, "dear") != session_named(db, "deart")
    assert short_ids(db, ["long", "dear", "dearth"], 2) == ["lo", "dear", "deart"]
    for name, members, message in (
        ("de", None, "2 sessions"),
        ("%", None, "No session"),
        ("long", (2,), "No session"),
    ):
        with pytest.raises(UserError, match=message):
            session_named(db, name, members)


@pytest.fixture
def busy(db):
    work = [
        request(T + 1000, input=M, branch="main"),
        call(T + 2000, "Read", 1000, "a.py"),
        call(T + 4000, "Read", 3000, "a.py"),
        call(T + 8000, "Read", 2000, "gone.py", failed=True),
        call(T + 11_000, "Edit", 0, "b.py", added=5, removed=2),
        call(T + 12_000, "Bash", 30_000, command_class="test", duration_ms=10_000),
        event(T + 12_001, "waiting", detail="permission", tool="Bash", hook=True),
        call(T + 50_000, "Agent", 5000, action="delegate", child="a1", child_type="Explore"),
        request(T + 51_000, "small", input=M, subagent="a1"),
        event(T + 56_000, "compaction_start", detail="auto"),
        event(T + 57_000, "compaction_end"),
        event(T + 57_050, "compaction_end", hook=True),
        request(T + 58_000, input=M, branch="fix"),
    ]
    return store(db, session(*run(T, *work), *run(T + DAY, end="failure", category="docs")), member=1)


def test_tools_show_their_failures_and_the_mean_of_the_known_durations(db, busy):
    found = [(r.name, r.command_class, r.calls, r.failures, r.mean_s) for r in insights.tools(db, ALL, True)]
    assert found == [
        ("Read", None, 3, 1, 2),
        ("Agent", None, 1, 0, 5),
        ("Bash", "test", 1, 0, 10),
        ("Edit", None, 1, 0, None),
    ]
    assert [row.name for row in insights.tools(db, ALL, limit=2)] == ["Read", "Agent"]


def test_files_leave_out_failed_calls_and_come_in_each_order(db, busy):
    read, changed = insights.files_by(db, ALL, ["reads", "edits"], 1)
    assert [(r.path, r.reads, r.edits, r.added, r.removed) for r in (*read, *changed)] == [
        ("a.py", 2, 0, 0, 0),
        ("b.py", 0, 1, 5, 2),
    ]
    assert [row.path for row in insights.files(db, ALL)] == ["a.py", "b.py"]


def test_outcomes_and_waits_agree_with_the_runs(db, busy):
    docs, fix = insights.outcomes(db, ALL, LATER)
    assert (docs.failed, docs.cost_usd, fix.finished, fix.cost_usd) == (1, None, 1, 2.1)
    waiting = insights.waiting(db, ALL)
    assert (
        waiting.waiting_s == fix.waiting_s == runs(db, ALL, LATER)[1].waiting_s == pytest.approx(20, abs=0.01)
    )
    assert ([row.reason for row in waiting.reasons], waiting.waiting_s_by_step) == (
        ["permission"],
        [fix.waiting_s, 0],
    )


def test_a_timeline_holds_all_that_happened_once(db, busy):
    found = timeline(db, busy.id, PRICES, LATER)
    assert found.session.cost_usd == found.totals.cost_usd == sum(r.cost_usd for r in found.requests) == 2.1
    assert [(lane.type, lane.cost_usd) for lane in found.subagents] == [("Explore", 0.1)]
    assert [(each.trigger, each.at) for each in found.compactions] == [("auto", T + 56_000)]
    assert found.runs[0].run.compactions == 1
    assert [each.branch for each in found.checkouts] == ["main", "fix"]
    assert [m.kind for m in moments(found) if m.kind not in ("tool", "checkout")] == [
        *("run", "wait", "subagent", "compaction", "run")
    ]


def test_a_timeline_is_only_for_those_who_may_see_its_member(db, busy):
    assert timeline(db, busy.id, PRICES, LATER, (1,)) is not None
    assert timeline(db, busy.id, PRICES, LATER, (2,)) is timeline(db, 1 << 70, PRICES, LATER) is None


def test_a_wait_for_permission_is_not_the_tools_time_nor_an_interruption_a_failure(db):
    asked = event(T + 1100, "waiting", hook=True, detail="permission", tool="Bash")
    granted = event(T + 6100, "busy", hook=True)
    stopped = call(T + 8000, "Read", failed=True, interrupted=True)
    stored = store(
        db, session(*run(T, call(T + 1000, "Bash", took=5600, hook=True), asked, granted, stopped))
    )
    assert {row.name: row.total_s for row in insights.tools(db, Filter(), False, None)}["Bash"] == 0.6
    shown = timeline(db, stored.id, PRICES, LATER).tools
    assert [(each.duration_ms, each.failed) for each in shown] == [(600, False), (1000, False)]
    unseen = store(db, session(*run(T, call(T + 1000, "Bash", took=5600, hook=True), asked)))
    assert [each.duration_ms for each in timeline(db, unseen.id, PRICES, LATER).tools] == [None]


def test_a_long_list_is_read_and_printed_in_parts_without_losing_a_row(db, monkeypatch, capsysbinary):
    for n in range(9):
        store(db, session(*run(T + n // 4 * HOUR, request(T + n // 4 * HOUR + 1, input=n))))
    whole = runs(db, Filter(), LATER, limit=99)
    print_json({"runs": whole})
    expected = capsysbinary.readouterr().out
    monkeypatch.setattr(limits, "RUNS_AT_ONCE", 2)
    print_json_list("runs", runs(db, Filter(), LATER))
    assert len(whole) == 9 and capsysbinary.readouterr().out == expected
