"""Real processes under faults. `benchmarks/faults.py` runs the storm at full length."""

import json
import resource
import signal
import sys
from itertools import count

import pytest

from runglass.capture import spool
from tests.faults.outcome import outcome
from tests.faults.rig import PATIENCE_S, Rig
from tests.faults.site.sitecustomize import FUSE, SHIFT_MS, VICTIM
from tests.faults.storm import (
    HOUR_MS,
    differences,
    file_size_limit,
    full_disk,
    locked,
    tear_spool,
    weather,
    work,
)
from tests.support.waiting import until

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="changes the limits of running processes"),
    pytest.mark.timeout(900),
]


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path / "rig", seed=2) as rig:
        rig.join_team()
        yield rig


def complained(rig):
    return rig.home.log.exists() and rig.home.log.stat().st_size


def test_a_storm_of_every_fault_changes_nothing(tmp_path):
    storm, stormy, calm = weather(tmp_path, seed=1, kills=9)
    assert differences(stormy, calm) == []
    assert len(+storm.faults) == 8, "a kind of fault did not occur"


def test_taking_in_hooks_and_history_survives_a_kill_at_each_step(rig):
    """Chance can miss a narrow gap, such as the one between a commit and the deletion of its spool file."""
    for fuse in count(1):
        work(rig, 4)
        rig.dials[FUSE] = fuse
        rig.dials[VICTIM] = (importer := rig.start("importer")).pid
        if importer.wait() == 0:
            break
        assert importer.returncode == -signal.SIGKILL
        rig.output("import", rig.agent.archive)
    assert fuse > 6
    found = outcome(rig)
    assert sum(map(len, found["runs"].values())) == rig.agent.runs
    assert sum(n for (_, name), n in found["news"].items() if name == "run.finished") == fuse


def test_one_collector_outlasts_a_locked_store_a_full_disk_and_a_torn_spool(rig):
    collector = rig.ready("collector")
    with locked(rig.home.store):
        work(rig, 0)
        until(lambda: complained(rig), PATIENCE_S)
    rig.caught_up()

    with full_disk(collector, 4096):
        before = complained(rig)
        work(rig, 0)
        until(lambda: complained(rig) != before, PATIENCE_S)
        tear_spool(rig, 120)
        work(rig, 0)
    rig.caught_up()

    assert collector.poll() is None
    assert [state for runs in outcome(rig)["runs"].values() for state, *_ in runs] == ["finished"] * 3
    assert list(spool.dropped(rig.home.spool).values()) == [1]


def test_an_import_on_a_full_disk_says_so_and_the_next_one_has_everything(rig):
    rig.agent.add_history(large=True)
    limit = file_size_limit(40_000)
    done = rig.command(
        "import", rig.agent.archive, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr and "disk" in done.stderr
    assert sum(map(len, outcome(rig)["runs"].values())) == rig.agent.runs


@pytest.mark.parametrize("hours", [-30, 30])
def test_a_clock_that_moves_in_the_middle_of_a_run_and_back_loses_nothing(rig, hours):
    collector = rig.ready("collector")
    for shift in (hours * HOUR_MS, 0):
        for number, payload in enumerate(rig.agent.turn()):
            rig.fire(payload)
            if number == 1:
                rig.caught_up()
                rig.dials[SHIFT_MS] = shift
        rig.caught_up()
    assert collector.poll() is None
    cost = outcome(rig)["totals"]["cost_usd"]
    runs = json.loads(rig.output("runs", "--json"))["runs"]
    assert sum(run["cost_usd"] or 0 for run in runs) == pytest.approx(cost)
    assert all(run["active_s"] >= 0 and run["waiting_s"] >= 0 for run in runs)
