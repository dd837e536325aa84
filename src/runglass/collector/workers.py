"""Cuts pieces in several processes. A worker waits while its pipe is full, which keeps memory flat."""

import contextlib
import gc
import multiprocessing
import signal
import threading
from collections.abc import Iterator
from multiprocessing.connection import Connection, wait
from typing import cast

from runglass.collector.pieces import Cutter, Job, Piece
from runglass.config import Config
from runglass.errors import UserError
from runglass.home import Home
from runglass.pricing.table import load_prices


def _work(home: Home, config: Config, jobs: list[Job], pipe: Connection, inherited: list[Connection]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()  # Facts form no cycles.
    for other in inherited:  # Then a worker whose parent is killed ends at its next piece.
        other.close()
    with contextlib.suppress(ConnectionError):
        for piece in Cutter(home, config, load_prices(home, config)).pieces(jobs):
            pipe.send(piece)
        pipe.send(None)


def pieces(home: Home, config: Config, shares: list[list[Job]]) -> Iterator[Piece]:
    """One worker for each share."""
    # Forking saves each worker its imports, but is not safe beside threads.
    forks = threading.active_count() == 1
    start = (
        multiprocessing.get_context("fork").Process if forks else multiprocessing.get_context("spawn").Process
    )
    pipes: list[Connection] = []
    workers = []
    try:
        for share in shares:
            # A pair of sockets holds a whole piece, which a plain pipe does not.
            ours, theirs = multiprocessing.Pipe()
            pipes.append(ours)
            workers.append(start(target=_work, args=(home, config, share, theirs, pipes if forks else [])))
            workers[-1].start()
            theirs.close()
        working = list(pipes)
        while working:
            for pipe in cast(list[Connection], wait(working)):
                if (piece := pipe.recv()) is None:
                    working.remove(pipe)
                else:
                    yield piece
    except (EOFError, ConnectionError):
        raise UserError("An import worker was killed. Nothing is lost: run the command again.") from None
    finally:
        for worker in workers:
            worker.kill()
            worker.join()
        for pipe in pipes:
            pipe.close()
