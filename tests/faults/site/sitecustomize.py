"""Lets the fault tests reach into the processes that they start, which find this on PYTHONPATH.

`FAULTS_DIALS` names a file of three numbers, which every process maps and a test can change at any time:
how far their clock is moved, the id of a process, and how many more steps that process has to live.
A step is the start or end of a transaction, a write outside one, or the renaming or deletion of a file.
So a kill can fall between any two of those, however busy the machine is.
"""

import mmap
import os
import sys
import time

SHIFT_MS, VICTIM, FUSE = range(3)


def open_dials(path):
    with open(path, "r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), 0)).cast("q")


def move_clock(dials):
    true_time = time.time_ns
    time.time_ns = lambda: true_time() + dials[SHIFT_MS] * 1_000_000
    time.time = lambda: time.time_ns() / 1e9


def lay_fuse(dials, busy_s):
    import signal
    import sqlite3

    def step():
        if dials[VICTIM] == os.getpid():
            dials[FUSE] -= 1
            if dials[FUSE] <= 0:
                os.kill(os.getpid(), signal.SIGKILL)

    def connect(*arguments, true_connect=sqlite3.connect, **options):
        connection = true_connect(*arguments, **options | {"timeout": busy_s})

        def trace(sql):
            # A kill leaves the same wherever in a transaction it falls.
            if (
                sql == "COMMIT"
                if connection.in_transaction
                else not sql.startswith(("SELECT", "PRAGMA", "WITH"))
            ):
                step()

        connection.set_trace_callback(trace)
        return connection

    sqlite3.connect = connect
    sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove") and step())


if __name__ == "sitecustomize":
    # Under a limit on file size, Python 3.11 leaves half a bytecode file, which breaks every later import.
    sys.dont_write_bytecode = True
    _dials = open_dials(os.environ["FAULTS_DIALS"])
    if "serve" not in sys.orig_argv:  # A team's server is another machine, whose clock stays right.
        move_clock(_dials)
    # Also how long a writer waits for a locked store: half a minute is too long for a test to outlast.
    if "FAULTS_BUSY_S" in os.environ:
        lay_fuse(_dials, float(os.environ["FAULTS_BUSY_S"]))
