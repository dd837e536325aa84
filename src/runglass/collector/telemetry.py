"""Takes in what Claude Code exports over OpenTelemetry."""

from contextlib import closing

from runglass.agents.claude_code.otel import requests_in
from runglass.collector.drain import drain
from runglass.collector.intake import Intake
from runglass.collector.lock import intake_lock
from runglass.config import load_config
from runglass.home import Home
from runglass.store import settings
from runglass.store.sqlite import open_sqlite


def take(home: Home, body: bytes) -> None:
    """An event names no folder, so only a session that a hook or a transcript has shown is taken."""
    found, bad = requests_in(body)
    if not found and not bad:
        return
    with closing(open_sqlite(home.store)) as db, intake_lock(home):
        intake = Intake(home, load_config(home), db)
        if not all(intake.knows(facts.session) for facts in found):
            drain(intake)
        with db.transaction():
            for facts in found:
                if intake.knows(facts.session):
                    intake.record(facts)
            if bad:
                settings.count(db, "bad telemetry events", bad)
