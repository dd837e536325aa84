"""What an event takes from the store as it is delivered: its run's steps, a session's usage, an answer."""

from datetime import datetime
from hashlib import blake2b
from typing import Any

import msgspec

from runglass import clock
from runglass.facts.model import BUCKETS, Request, ToolCall
from runglass.ledger.rebuild import runs_from
from runglass.pricing.money import dollars
from runglass.pricing.table import Prices
from runglass.reporters.notices import envelope
from runglass.reporters.protocol import USAGE, Event
from runglass.reports.amounts import Amount
from runglass.reports.filters import Filter
from runglass.reports.usage import usage
from runglass.runs.present import present
from runglass.store.database import Database
from runglass.store.runs import runs_of
from runglass.store.sessions import Stored


def answered(db: Database, stored: Stored, event: Event, at: int) -> bool:
    """Whether the wait that `event` announced at `at` is over. The run may be in a later one by now."""
    for each in runs_of(db, stored, at):
        run = present(each.run, clock.now())
        if run.id == event.get("run_id") and run.state == "waiting":
            return not any(wait.ended_at is None and wait.started_at <= at for wait in run.waits)
    return True


def _tool(call: ToolCall) -> dict[str, Any]:
    return {
        "id": call.key,
        "name": call.name,
        "action": call.action,
        "command_class": call.command_class,
        "started_at": clock.iso(call.at),
        "ended_at": None if call.ended_at is None else clock.iso(call.ended_at),
        "failed": call.failed or (None if call.ended_at is None else False),
        "subagent": call.subagent,
        "child": call.child,
    }


def _request(request: Request, prices: Prices) -> dict[str, Any]:
    cost = prices.cost(request)
    return {
        "id": request.key,
        "time": clock.iso(request.at),
        "model": request.model,
        **{bucket: getattr(request, bucket) for bucket in BUCKETS},
        "cost_usd": None if cost is None else dollars(cost),
        "subagent": request.subagent,
    }


def detail(db: Database, stored: Stored, event: Event, prices: Prices) -> dict[str, Any]:
    """The `tools` and `requests` of the event's run."""
    for each, _ in runs_from(db, stored, clock.to_ms(datetime.fromisoformat(event["started_at"]))):
        if each.run.id == event["run_id"]:
            requests = [_request(request, prices) for request in each.requests]
            return {"tools": [_tool(call) for call in each.tools], "requests": requests}
    return {"tools": [], "requests": []}


def _spend(amount: Amount) -> dict[str, Any]:
    return {**{bucket: getattr(amount, bucket) for bucket in BUCKETS}, "cost_usd": amount.known_cost}


def usage_event(db: Database, stored: Stored, at: int) -> Event | None:
    """The session's totals so far. Totals, not steps: an event that comes twice then doubles nothing."""
    report = usage(db, Filter(session=stored.id), "model")
    if not report.rows:
        return None
    fields = {
        **_spend(report.totals),
        "unpriced_models": report.totals.unpriced_models,
        "lower_bound": report.totals.lower_bound,
        "models": [{"model": row.key, **_spend(row)} for row in report.rows],
    }
    said = msgspec.json.encode([stored.session.agent, stored.session.id, fields])
    return envelope(USAGE, blake2b(said, digest_size=16).hexdigest(), at, fields, stored)
