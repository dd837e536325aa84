"""What a rig holds once it has settled, in a form that does not depend on when things happened."""

import json
from collections import Counter, defaultdict
from contextlib import closing

from runglass.facts.model import BUCKETS
from runglass.reports.filters import Filter
from runglass.reports.usage import usage
from runglass.store import log, outbox, sessions
from runglass.store.pool import connect
from runglass.store.sqlite import open_sqlite
from tests.faults.rig import NUMBER


def _stored(db):
    """Each session's tokens and cost, and how many facts of each kind it has."""
    assert db.rows("PRAGMA integrity_check") == [("ok",)]
    found = {}
    for id in sessions.ids(db):
        stored = sessions.get(db, id)
        facts, totals = log.facts_of(db, stored), usage(db, Filter(session=id), "model").totals
        found[stored.session.id] = {
            **{name: getattr(totals, name) for name in (*BUCKETS, "cost_usd", "requests")},
            "tools": len(facts.tools),
            "hook events": Counter(event.kind for event in facts.events if event.hook),
        }
    return found


def _runs(rig):
    found = defaultdict(list)
    for run in json.loads(rig.output("runs", "--json"))["runs"]:
        found[run["session_id"]].append((run["state"], run["tool_calls"], run["cost_usd"]))
    return {session: sorted(runs) for session, runs in found.items()}


def outcome(rig):
    """Also checks what needs no second run: the agent's own count, each event once, the team's copy."""
    rig.settle()
    totals = json.loads(rig.output("usage", "--json"))["totals"]
    assert {name: totals[name] for name in rig.agent.tokens} == rig.agent.tokens

    # Delivery is at least once, so an event may be repeated, but never under a second id or out of order.
    events = list({event["id"]: event for event in rig.reported()}.values())
    assert [event.get(NUMBER) for event in events if "." not in event["hook_event_name"]] == list(
        range(rig.emitted)
    )
    news = Counter(
        (event["session_id"], event["hook_event_name"])
        for event in events
        if event["hook_event_name"] in ("run.started", "run.finished", "session.ended")
    )
    with closing(open_sqlite(rig.home.store)) as db, closing(connect(rig.team.database_url)) as team:
        here, there = _stored(db), _stored(team)
        cursors = outbox.cursors(db)
        assert not any(cursor.refused or cursor.raw_bytes for cursor in cursors.values())
        assert cursors["reporter:1"].delivered == len(events), "an event was queued twice"
        team_totals = usage(team, Filter(), "agent").totals
    assert there == here
    assert [getattr(team_totals, name) for name in (*BUCKETS, "cost_usd")] == [
        totals[n] for n in (*BUCKETS, "cost_usd")
    ]
    assert sum(session["tools"] for session in here.values()) == rig.agent.tool_calls
    files = [path for path in rig.home.data.rglob("*") if path.is_file()]
    assert [path.name for path in files if NUMBER.encode() in path.read_bytes()] == [], (
        "raw payloads are left"
    )
    return {"totals": totals, "sessions": here, "runs": _runs(rig), "news": news}
