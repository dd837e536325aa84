"""The store's figures in Prometheus' text format, for `/metrics`.

All are gauges. Totals fall when sessions are forgotten or a price is corrected, and Prometheus would take
a counter that falls for a restart, and count all of it again.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily

from runglass import clock
from runglass.config import Config
from runglass.facts.model import BUCKETS
from runglass.reporters.status import statuses
from runglass.reports.amounts import Amount, tallies
from runglass.reports.filters import Filter
from runglass.runs.model import OPEN
from runglass.runs.present import present
from runglass.store import settings
from runglass.store.database import Database
from runglass.store.runs import chosen_open_runs

CONTENT_TYPE = CONTENT_TYPE_PLAIN_0_0_4

Samples = Iterable[tuple[tuple[str, ...], float | None]]


def _gauge(name: str, meaning: str, labels: str, samples: Samples) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"runglass_{name}", meaning, labels=labels.split())
    for values, number in samples:
        if number is not None:
            family.add_metric(values, number)
    return family


def _usage(db: Database, chosen: Filter) -> Iterator[GaugeMetricFamily]:
    found = tallies(db, chosen, ["agent", "model"])
    amounts = [(key[1:], Amount(**found[key].fields())) for key in sorted(found)]
    tokens = (((*key, bucket), getattr(amount, bucket)) for key, amount in amounts for bucket in BUCKETS)
    yield _gauge("tokens", "Tokens of all stored requests.", "agent model kind", tokens)
    for name, meaning, field in (
        ("cost_usd", "Cost of the stored requests that have a price.", "known_cost"),
        ("requests", "Stored requests.", "requests"),
        ("unpriced_requests", "Stored requests that have no price.", "unpriced_requests"),
    ):
        yield _gauge(name, meaning, "agent model", ((key, getattr(amount, field)) for key, amount in amounts))


def _runs(db: Database, chosen: Filter, now: int) -> GaugeMetricFamily:
    states = Counter(present(each.run, now).state for each in chosen_open_runs(db, chosen))
    return _gauge("open_runs", "Runs under way.", "state", (((state,), states[state]) for state in OPEN))


def _deliveries(db: Database, config: Config) -> Iterator[GaugeMetricFamily]:
    found = statuses(db, config)
    for name, meaning, numbers in (
        ("up", "1 if the destination works.", [float(status.ok) for status in found]),
        ("waiting", "Entries that wait for it.", [status.waiting for status in found]),
        ("lag_seconds", "Age of the oldest that waits.", [status.lag_s or 0 for status in found]),
        ("delivered", "Entries that it took.", [status.delivered for status in found]),
        ("refused", "Entries that it refused for good.", [status.refused for status in found]),
    ):
        samples = (((status.name,), number) for status, number in zip(found, numbers, strict=True))
        yield _gauge(f"destination_{name}", meaning, "destination", samples)


class _Figures(list[GaugeMetricFamily]):
    def collect(self) -> list[GaugeMetricFamily]:
        return self


def render(
    db: Database, config: Config | None = None, members: tuple[int, ...] | None = None, now: int | None = None
) -> bytes:
    """With `config`, its destinations' figures are included. `members` narrows usage and runs."""
    chosen = Filter(members=members)
    figures = _Figures([*_usage(db, chosen), _runs(db, chosen, clock.now() if now is None else now)])
    dropped = (((reason,), count) for reason, count in settings.counts(db).items())
    figures.append(_gauge("dropped", "What could not be kept, by reason.", "reason", dropped))
    if config is not None:
        figures += _deliveries(db, config)
    return generate_latest(figures)
