"""Keeps what the forecast has learnt in step with the store, and evaluates it on the stored runs."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct, field

from runglass import limits
from runglass.facts.merge import select
from runglass.forecast import prior, replay
from runglass.forecast.forecaster import RULES, Forecaster, Learnt
from runglass.forecast.replay import Evaluation
from runglass.forecast.trace import Trace, trace_of
from runglass.runs.machine import derive_runs
from runglass.runs.model import Run, RunFacts
from runglass.store import derived, forecast, log, sessions
from runglass.store.database import LOCAL, Database
from runglass.store.forecast import Ended
from runglass.store.selection import Selection
from runglass.store.sessions import Stored


class _Saved(Struct):
    learnt: Learnt = field(default_factory=Learnt)
    runs: list[str] = []  # The ids of the latest runs that it has learnt.
    ended_at: int = 0  # When the last of them ended.


def runs_from(db: Database, stored: Stored, started_at: int) -> Iterator[tuple[RunFacts, Run | None]]:
    """A session's runs, from at latest the one that started then, each with the run before it."""
    cut, previous = derived.restart_point(db, stored, started_at + limits.WITNESS_SKEW_MS)
    facts = select(log.facts_of(db, stored, cut), lambda fact: fact.at >= cut)
    for each in derive_runs(facts, previous):
        yield each, previous
        previous = each.run


def _traces(db: Database, runs: list[Ended]) -> list[Trace]:
    """In the order given. One session's facts are in memory at a time."""
    starts: dict[int, dict[str, int]] = {}
    for run in runs:
        starts.setdefault(run.session, {})[run.id] = run.started_at
    found = {}
    for session, wanted in starts.items():
        if stored := sessions.get(db, session):
            for each, previous in runs_from(db, stored, min(wanted.values())):
                if each.run.id in wanted:
                    found[session, each.run.id] = trace_of(each, stored.session.project, previous)
    return [found[run.session, run.id] for run in runs if (run.session, run.id) in found]


def _version() -> str:
    return f"{RULES} {prior.fingerprint()} "


def stamp(db: Database, member: int) -> str:
    """Changes when there is something new to learn."""
    return _version() + forecast.ended_stamp(db, member, limits.MAX_LEARNT_RUNS)


def forecaster(db: Database, member: int) -> Forecaster:
    """One that has learnt from the member's runs so far. Only runs that no process has seen cost time."""
    wanted, row = stamp(db, member), forecast.load(db, member, "learnt")
    usable = row and row[0].startswith(_version())
    saved = msgspec.msgpack.decode(row[1], type=_Saved) if row and usable else _Saved()
    if not row or row[0] != wanted:
        saved = _caught_up(db, member, saved)
        with db.transaction(member):
            # If `forget` or another reader came in between, what it left stands.
            if stamp(db, member) == wanted and forecast.stamp(db, member, "learnt") == (row and row[0]):
                forecast.save(db, member, "learnt", wanted, msgspec.msgpack.encode(saved))
    return Forecaster(prior.shipped(), saved.learnt)


def _caught_up(db: Database, member: int, saved: _Saved) -> _Saved:
    latest = forecast.ended_last(db, Selection(members=(member,)), limits.MAX_LEARNT_RUNS)
    known = set(saved.runs)
    new = [run for run in latest if run.id not in known]
    if sum(run.ended_at < saved.ended_at for run in new) > limits.MAX_LATE_RUNS:
        saved, new = _Saved(), latest
    learner = Forecaster(prior.shipped(), saved.learnt)
    for trace in _traces(db, new):
        learner.learn(trace)
    # An ended run can open again for a while, so its id is kept though it is not among the latest.
    ids = [*saved.runs, *(run.id for run in new)][-limits.MAX_LEARNT_RUNS - limits.MAX_LATE_RUNS :]
    return _Saved(learner.learnt, ids, max((run.ended_at for run in latest), default=0))


def evaluate(db: Database, selection: Selection, most: int = limits.MAX_LEARNT_RUNS) -> Evaluation:
    """Replays the latest `most` of the selected runs, starting with no history."""
    return replay.evaluate(_traces(db, forecast.ended_last(db, selection, most)), prior.shipped())


def recent_evaluation(db: Database, member: int = LOCAL) -> Evaluation:
    """For a page: `evaluate` of a member's latest runs, made again only once enough of them are new."""
    count, row = forecast.ended_count(db, member), forecast.load(db, member, "evaluation")
    if row and row[0].startswith(_version()):
        result = msgspec.msgpack.decode(row[1], type=Evaluation)
        allowed = limits.EVALUATION_STALE_SHARE * result.runs if result.forecast else 0
        if abs(count - int(row[0].removeprefix(_version()))) <= allowed:
            return result
    result = evaluate(db, Selection(members=(member,)))
    with db.transaction(member):
        forecast.save(db, member, "evaluation", f"{_version()}{count}", msgspec.msgpack.encode(result))
    return result
