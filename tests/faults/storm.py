"""The faults, and a seeded storm of them whose outcome must equal that of the same work undisturbed."""

import random
import resource
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing, contextmanager, nullcontext, suppress

import psutil

from runglass.capture import spool
from tests.faults.outcome import outcome
from tests.faults.rig import PATIENCE_S, Rig
from tests.faults.site.sitecustomize import FUSE, SHIFT_MS, VICTIM
from tests.support.waiting import until

# With the most steps that each gets to live: about as many as it takes in one round.
VICTIMS = {"collector": 24, "importer": 8, "server": 8}
HOUR_MS = 3_600_000
# A process that has taken no step for this long has done its work.
QUIET_S = 0.4


def file_size_limit(size):
    return size, resource.getrlimit(resource.RLIMIT_FSIZE)[1]


@contextmanager
def full_disk(process, size):
    """No file grows past `size` for this process and its children, and the write that crosses it is torn."""

    def limit(size):
        with suppress(psutil.NoSuchProcess):
            for each in (parent := psutil.Process(process.pid), *parent.children()):
                each.rlimit(resource.RLIMIT_FSIZE, file_size_limit(size))

    limit(size)
    yield
    limit(resource.getrlimit(resource.RLIMIT_FSIZE)[0])


@contextmanager
def locked(path):
    with closing(sqlite3.connect(path, timeout=PATIENCE_S, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        yield


def tear_spool(rig, size):
    """A hook meets a full disk after `size` bytes. Its event is lost, and counted."""
    before = sum(spool.dropped(rig.home.spool).values())
    payload = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": "torn",
        "cwd": "/srv/shop",
        "prompt": "Lost",
    }
    rig.emit(payload, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, file_size_limit(size)))
    assert sum(spool.dropped(rig.home.spool).values()) == before + 1


class Storm:
    def __init__(self, rig, seed):
        self.rig, self.chance = rig, random.Random(seed)
        self.faults = Counter()
        self.rounds = 0

    @property
    def kills(self):
        return sum(self.faults[f"{name} killed"] for name in VICTIMS)

    def round(self):
        """One run of the agent, in which one process is killed, and every other time something else fails."""
        victim = list(VICTIMS)[self.kills % len(VICTIMS)]
        others = [self._tear, self._fill, self._lock, self._move_clock]
        other = others[self.rounds // 2 % len(others)] if self.rounds % 2 else None
        self.rig.start("server")
        if victim == "server":
            self.rig.ready("collector")  # Or it would have nothing to do.
        with self._killing(victim), other() if other else nullcontext():
            work(self.rig, self.rounds)
            if victim == "importer":
                self._aim(victim)
        self.rounds += 1

    def _aim(self, name):
        process = self.rig.start(name)
        self.rig.dials[FUSE] = self.chance.randint(1, VICTIMS[name])
        self.rig.dials[VICTIM] = process.pid
        self._victim = process

    @contextmanager
    def _killing(self, name):
        """Mostly after a number of steps; else by time, which also hits start-ups and single statements."""
        rig, timed, delay = self.rig, self.chance.random() < 0.25, self.chance.uniform(0, 0.3)
        if name != "importer":
            self._aim(name)
        yield
        process, fuse = self._victim, None
        if timed:
            time.sleep(delay)
        else:
            until(lambda: process.poll() is not None or (name != "importer" and rig.is_up(name)), PATIENCE_S)
            while process.poll() is None and fuse != (fuse := rig.dials[FUSE]):
                time.sleep(QUIET_S)
        rig.kill(name)
        if process.returncode == -signal.SIGKILL:  # Else it had finished, or given up on a fault.
            self.faults[f"{name} killed"] += 1
            self.faults["kills between two writes"] += rig.dials[FUSE] <= 0
        rig.dials[VICTIM] = 0

    @contextmanager
    def _tear(self):
        self.faults["spool tails torn"] += 1
        tear_spool(self.rig, self.chance.randint(100, 150))
        yield

    @contextmanager
    def _fill(self):
        self.faults["disks filled"] += 1
        process = self.rig.start(self.chance.choice(["collector", "server"]))
        with full_disk(process, round(2 ** self.chance.uniform(0, 21))):
            yield
            time.sleep(QUIET_S)

    @contextmanager
    def _lock(self):
        self.faults["databases locked"] += 1
        with locked(self.chance.choice([self.rig.home.store, self.rig.folder / "team.db"])):
            yield
            time.sleep(self.chance.uniform(0, 1))

    @contextmanager
    def _move_clock(self):
        self.faults["clock moves"] += 1
        yield
        self.rig.dials[SHIFT_MS] = round(self.chance.uniform(-1, 1) * self.chance.choice([1, 48]) * HOUR_MS)


def work(rig, number):
    if number % 3 == 1:
        rig.agent.add_history(large=number % 30 == 1)
    for payload in rig.agent.turn():
        rig.fire(payload)


def weather(folder, seed, kills):
    """Returns the storm, its outcome, and that of the same work undisturbed."""
    with Rig(folder / "stormy", seed) as rig:
        rig.join_team()
        storm = Storm(rig, seed)
        while storm.kills < kills:
            storm.round()
        stormy = outcome(rig)
    with Rig(folder / "calm", seed) as rig:
        rig.join_team()
        rig.ready("collector")
        for number in range(storm.rounds):
            work(rig, number)
        return storm, stormy, outcome(rig)


def differences(stormy, calm):
    return [
        f"{part} {key}: {stormy[part].get(key)}, but undisturbed {calm[part].get(key)}"
        for part in calm
        for key in stormy[part].keys() | calm[part].keys()
        if stormy[part].get(key) != calm[part].get(key)
    ]
