"""The forecasts of running runs. An instance that is kept makes a tick cost one forecast a run."""

from statistics import median
from typing import NamedTuple

from runglass import limits
from runglass.forecast.forecaster import Forecaster
from runglass.forecast.history import remember
from runglass.forecast.outlook import Forecast
from runglass.forecast.steady import Follower
from runglass.forecast.trace import ActiveClock, trace_of
from runglass.live import learning
from runglass.runs.model import Run
from runglass.store.database import LOCAL, Database
from runglass.store.sessions import Stored


class _Followed(NamedTuple):
    seen: tuple[object, ...]  # The run as it was when its facts were last read.
    clock: ActiveClock
    follower: Follower


class Forecasts:
    def __init__(self, db: Database) -> None:
        self.db = db
        self._forecasters: dict[str, tuple[str, Forecaster]] = {}
        self._followed: dict[str, _Followed] = {}

    def of(self, stored: Stored, run: Run, now: int) -> Forecast | None:
        """None unless the run is running. One that waits takes up its forecast where it left off."""
        followed = self._follow(stored, run) if run.state == "running" else None
        return followed.follower.at(followed.clock(max(now, run.last_at))) if followed else None

    def usual_ms(self, command: str | None, member: int = LOCAL) -> int | None:
        """How long the command with this keyed hash usually takes, where that is known."""
        times = self._forecaster(member).learnt.history.commands.get(command, []) if command else []
        return round(1000 * median(times)) if len(times) >= limits.MIN_COMMAND_RUNS else None

    def _forecaster(self, member: int) -> Forecaster:
        stamp, known = learning.stamp(self.db, member), self._forecasters.get(str(member))
        if known is None or known[0] != stamp:
            known = stamp, learning.forecaster(self.db, member)
            remember(self._forecasters, str(member), known, limits.MAX_FOLLOWED_MEMBERS)
        return known[1]

    def _follow(self, stored: Stored, run: Run) -> _Followed | None:
        key, forecaster = f"{stored.id} {run.id}", self._forecaster(stored.member)
        seen = run.started_at, run.last_at, run.tool_calls, run.step, run.plan_done, run.waits, run.prompt
        known = self._followed.get(key)
        follower = known.follower if known and known.follower.forecaster is forecaster else None
        if known and follower and known.seen == seen:
            return known
        for facts, previous in learning.runs_from(self.db, stored, run.started_at):
            if facts.run.id == run.id:
                trace = trace_of(facts, stored.session.project, previous)
                if follower:
                    follower.update(trace)
                followed = _Followed(seen, ActiveClock(facts), follower or Follower(forecaster, trace))
                remember(self._followed, key, followed, limits.MAX_FOLLOWED_RUNS)
                return followed
        return None  # It was forgotten a moment ago.
