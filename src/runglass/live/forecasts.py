"""The forecasts of running runs. An instance that is kept makes a tick cost one forecast a run."""

from statistics import median
from typing import NamedTuple

from runglass import limits
from runglass.forecast.forecaster import Forecaster
from runglass.forecast.history import remember
from runglass.forecast.outlook import Forecast
from runglass.forecast.steady import Follower
from runglass.forecast.trace import Tracer
from runglass.ledger.tail import Tail
from runglass.live import learning
from runglass.reports.runs import QUANTILES
from runglass.runs.model import Run
from runglass.store import derived, sessions
from runglass.store.database import LOCAL, Database
from runglass.store.runs import StoredRun
from runglass.store.sessions import Stored


class _Followed(NamedTuple):
    seen: tuple[object, ...]  # The run as it was when its facts were last read.
    tail: Tail
    tracer: Tracer
    follower: Follower
    latest: dict[int, Forecast]  # The last one made, by its time.

    @property
    def asked_at(self) -> int:
        return max(self.latest, default=0)


class Forecasts:
    def __init__(self, db: Database) -> None:
        self.db = db
        self._learners: dict[str, learning.Learner] = {}
        self._followed: dict[str, _Followed] = {}
        # Learning is rationed by the moment asked about, so a page of many members is never held up long.
        self._asked_at = self._learnt_runs = 0

    def of(self, stored: Stored, run: Run, now: int) -> Forecast | None:
        """None unless the run is running. One that waits takes up its forecast where it left off."""
        if now != self._asked_at:
            self._asked_at, self._learnt_runs = now, 0
            # Nobody says when a run is over, and its facts would stay in memory.
            self._followed = {
                k: each for k, each in self._followed.items() if now < each.asked_at + limits.SILENT_MS
            }
        followed = self._follow(stored, run) if run.state == "running" else None
        if followed is None:
            return None
        # It is new with each fact and each second after it. A page asks far more often, for every run.
        at = run.last_at + max(0, now - run.last_at) // 1000 * 1000
        if at not in followed.latest:
            followed.latest.clear()
            followed.latest[at] = followed.follower.at(followed.tracer.clock(at))
        return followed.latest[at]

    def quantiles(self, found: StoredRun, now: int) -> dict[str, float] | None:
        """The `forecast` of a listed run."""
        stored = sessions.get(self.db, found.session)
        forecast = self.of(stored, found.run, now) if stored else None
        return {name: getattr(forecast, name) for name in QUANTILES} if forecast else None

    def usual_ms(self, command: str | None, member: int = LOCAL) -> int | None:
        """How long the command with this keyed hash usually takes, where that is known."""
        times = self._forecaster(member).learnt.history.commands.get(command, []) if command else []
        return round(1000 * median(times)) if len(times) >= limits.MIN_COMMAND_RUNS else None

    def _forecaster(self, member: int) -> Forecaster:
        stamp, known = learning.stamp(self.db, member), self._learners.get(str(member))
        may_learn = self._learnt_runs < limits.MAX_LEARNT_RUNS
        if known is None or (known.stamp != stamp and may_learn):
            known = learning.learner(self.db, member, catch_up=may_learn)
            self._learnt_runs += known.new_runs
            remember(self._learners, str(member), known, limits.MAX_FOLLOWED_MEMBERS)
        return known.forecaster

    def _follow(self, stored: Stored, run: Run) -> _Followed | None:
        key, forecaster = f"{stored.id} {run.id}", self._forecaster(stored.member)
        clock = run.started_at, run.last_at, run.waits, run.pauses
        seen = clock, run.tool_calls, run.step, run.plan_done, run.prompt
        known = self._followed.get(key)
        follower = known.follower if known and known.follower.forecaster is forecaster else None
        if known and follower and known.seen == seen:
            return known
        cut, previous = derived.restart_point(self.db, stored, run.started_at + limits.WITNESS_SKEW_MS)
        if known and not known.tail.catch_up(self.db, stored, cut):
            known = None
        self._followed.pop(key, None)  # Its tail and its tracer hold only together.
        tail = known.tail if known else Tail(self.db, stored, cut, previous)
        runs, changed_at = tail.runs(tail.facts())
        for facts in runs:
            if facts.run.id == run.id:
                tracer = known.tracer if known else Tracer(facts)
                trace = tracer.trace(facts, stored.session.project, previous, changed_at)
                if follower:
                    follower.update(trace)
                follower = follower or Follower(forecaster, trace)
                followed = _Followed(seen, tail, tracer, follower, {})
                remember(self._followed, key, followed, limits.MAX_FOLLOWED_RUNS)
                return followed
            previous = facts.run
        return None  # It was forgotten a moment ago.
