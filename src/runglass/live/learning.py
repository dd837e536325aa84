"""Keeps what the forecast has learnt in step with the store, and evaluates it on the stored runs."""

from typing import NamedTuple

import msgspec
from msgspec import Struct, field

from runglass import limits
from runglass.forecast import prior, replay
from runglass.forecast.forecaster import RULES, Forecaster, Learnt
from runglass.forecast.replay import Evaluation
from runglass.forecast.trace import Trace, trace_of
from runglass.ledger.rebuild import runs_from
from runglass.store import forecast, sessions
from runglass.store.database import LOCAL, Database
from runglass.store.forecast import Ended
from runglass.store.selection import Selection


class _Saved(Struct):
    learnt: Learnt = field(default_factory=Learnt)
    runs: list[str] = []  # The ids of the latest runs that it has learnt.
    ended_at: int = 0  # When the last of them ended.


class Learner(NamedTuple):
    forecaster: Forecaster
    stamp: str | None
    new_runs: int  # How many it has just learnt.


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


def learner(db: Database, member: int, *, catch_up: bool = True) -> Learner:
    """What has been learnt of a member. Catching up costs time only for runs that no process has seen."""
    wanted, (found, body) = stamp(db, member), forecast.load(db, member, "learnt") or (None, b"")
    usable = found is not None and found.startswith(_version())
    saved = msgspec.msgpack.decode(body, type=_Saved) if usable else _Saved()
    if found == wanted or not catch_up:
        return Learner(Forecaster(prior.shipped(), saved.learnt), found, 0)

    latest = forecast.ended_last(db, Selection(members=(member,)), limits.MAX_LEARNT_RUNS)
    known = set(saved.runs)
    new = [run for run in latest if run.id not in known]
    if sum(run.ended_at < saved.ended_at for run in new) > limits.MAX_LATE_RUNS:
        saved, new = _Saved(), latest
    forecaster = Forecaster(prior.shipped(), saved.learnt)
    for trace in _traces(db, new):
        forecaster.learn(trace)
    # An ended run can open again for a while, so more ids are kept than are among the latest.
    saved.runs = [*saved.runs, *(run.id for run in new)][-limits.MAX_LEARNT_RUNS - limits.MAX_LATE_RUNS :]
    saved.ended_at = latest[-1].ended_at if latest else 0
    with db.transaction(member):
        # If `forget` or another reader came in between, what it left stands.
        if stamp(db, member) == wanted and forecast.stamp(db, member, "learnt") == found:
            forecast.save(db, member, "learnt", wanted, msgspec.msgpack.encode(saved))
    return Learner(forecaster, wanted, len(new))


def evaluate(db: Database, selection: Selection, most: int) -> Evaluation:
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
    result = evaluate(db, Selection(members=(member,)), limits.PAGE_EVALUATED_RUNS)
    with db.transaction(member):
        forecast.save(db, member, "evaluation", f"{_version()}{count}", msgspec.msgpack.encode(result))
    return result
