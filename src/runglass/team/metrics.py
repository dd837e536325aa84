"""One server process's figures for Prometheus, and the team's. They name no member and no repository."""

from collections import Counter as Tally
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from runglass.reporters import metrics
from runglass.store.database import Database
from runglass.team.roster import Standing, roster


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._facts = Counter("runglass_ingest_facts", "Facts in acknowledged batches.", registry=registry)
        self._rejected = Counter("runglass_ingest_rejected", "Malformed records.", registry=registry)
        self._seconds = Histogram("runglass_ingest_seconds", "Time to commit a batch.", registry=registry)
        self._responses = Counter("runglass_http_responses", "Responses.", ["status"], registry=registry)
        self._members = Gauge("runglass_members", "Members of the team.", ["standing"], registry=registry)

    def batch(self, facts: int, rejected: int, seconds: float) -> None:
        self._facts.inc(facts)
        self._rejected.inc(rejected)
        self._seconds.observe(seconds)

    def response(self, status: int) -> None:
        self._responses.labels(status).inc()

    def render(self, db: Database, now: int) -> bytes:
        standings = Tally(entry.standing for entry in roster(db, now))
        for standing in get_args(Standing):
            self._members.labels(standing).set(standings[standing])
        return generate_latest(self._registry) + metrics.render(db, now=now)
