"""How many facts a team's server takes in. `team.py` calls this.

Uploads are sent by eight clients over HTTP, and made beforehand. Only facts that the server has acknowledged
count, and the requests that the store gained are checked against those sent. The target is 10,000 facts
a second. There are three loads:

  backlog   whole sessions, in the batches that a machine makes after some time offline
  pieces    the next 100 facts of a session that the server knows
  live      the next request and tool call of an open run, which is what a connected machine sends
"""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import NamedTuple

import heavy
import httpx
import psutil
import zstandard
from harness import figure, p95

from runglass import clock, limits
from runglass.clock import DAY_MS
from runglass.facts.model import Facts
from runglass.store.database import Database
from runglass.store.lookups import HOUR_MS
from runglass.team import upload, wire
from runglass.team.sharing import pieces

CLIENTS, TARGET = 8, 10_000
_seeds = count(time.time_ns())


class Upload(NamedTuple):
    token: str
    body: bytes
    facts: int
    requests: int


def session(member: int, requests: int, ago_ms: int) -> Facts:
    project = f"github.com/acme/service-{member // 8 * 2}"
    return heavy.session_facts(
        heavy.Plan(next(_seeds), member, clock.now() - ago_ms, requests, project, "main")
    )


def packed(token: str, parts: Sequence[Facts]) -> Upload:
    body = zstandard.compress(b"".join(upload.line(wire.Record(part)) for part in parts))
    return Upload(token, body, sum(map(wire.size_of, parts)), sum(len(part.requests) for part in parts))


def backlog(member: int, token: str) -> list[Upload]:
    work = [session(member, heavy.SESSION_REQUESTS, n * DAY_MS // 3) for n in range(10, 0, -1)]
    records = (wire.Record(piece) for facts in work for piece in pieces(facts, limits.RECORD_FACTS))
    return [packed(token, [record.facts for record in batch]) for batch in upload.batches(records)]


def in_pieces(member: int, token: str) -> list[Upload]:
    return [packed(token, [piece]) for piece in pieces(session(member, 500, DAY_MS // 2), 100)]


def live(member: int, token: str) -> list[Upload]:
    """The first upload brings a session's first half, which is not timed."""
    parts = list(pieces(session(member, heavy.SESSION_REQUESTS, HOUR_MS * 2), 2))
    half = len(parts) // 2
    return [packed(token, parts[:half]), *(packed(token, [part]) for part in parts[half : half + 20])]


def send(urls: Sequence[str], turns: Sequence[Sequence[Upload]]) -> list[float]:
    """Each member's uploads go in order. Returns how long each took."""

    def client(n: int) -> list[float]:
        took = []
        with httpx.Client(base_url=urls[n % len(urls)], trust_env=False, verify=False, timeout=600) as http:
            for each in (each for turn in turns[n::CLIENTS] for each in turn):
                headers = {"authorization": f"Bearer {each.token}", "content-encoding": "zstd"}
                answer = http.post(wire.INGEST, content=each.body, headers=headers).raise_for_status()
                assert answer.json()["rejected"] == []
                took.append(answer.elapsed.total_seconds())
        return took

    with ThreadPoolExecutor(CLIENTS) as threads:
        return [took for some in threads.map(client, range(CLIENTS)) for took in some]


def processor_s(program: str) -> float:
    """What this program's descendants of that name have used so far."""
    family = psutil.Process().children(recursive=True)
    return sum(sum(each.cpu_times()[:4]) for each in family if each.name().startswith(program))


def load(db: Database, urls: Sequence[str], name: str, turns: Sequence[Sequence[Upload]]) -> None:
    def stored() -> int:
        return int(db.rows("SELECT COALESCE(SUM(requests), 0) FROM summaries")[0][0])

    uploads = [each for turn in turns for each in turn]
    before, used = stored(), {program: processor_s(program) for program in ("runglass", "postgres")}
    started = time.perf_counter()
    took = send(urls, turns)
    seconds = time.perf_counter() - started
    used = {program: processor_s(program) - earlier for program, earlier in used.items()}
    assert stored() - before == sum(each.requests for each in uploads)
    rate = sum(each.facts for each in uploads) / seconds
    figure(f"{name}: facts, over {seconds:.0f} s", rate, "/s", "target", TARGET)
    figure(f"{name}: uploads", len(uploads) / seconds, "/s")
    figure(f"{name}: an upload, p95", p95(took) * 1000, "ms")
    for program, spent in used.items():
        if spent:
            figure(f"{name}: processor time of {program} for an upload", spent / len(uploads) * 1000, "ms")


def time_loads(db: Database, urls: Sequence[str], senders: Sequence[tuple[int, str]]) -> None:
    """`senders` are members, each with a token."""
    load(db, urls, "backlog", [backlog(*sender) for sender in senders])
    load(db, urls, "pieces", [in_pieces(*sender) for sender in senders])
    turns = [live(*sender) for sender in senders]
    send(urls, [turn[:1] for turn in turns])
    load(db, urls, "live", [turn[1:] for turn in turns])
