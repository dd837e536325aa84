"""A team's server on PostgreSQL: how fast its pages are, and how many facts it takes in.

The store holds a year of 500 members' work, 20 million made-up facts (see heavy.py). PostgreSQL, two
`runglass serve` processes and this program share the machine. Every commit is flushed to disk.

Pages are asked for one at a time, as an admin and as a member, while a fifth of the members have an open
run. A time is that of the whole HTTP exchange; each page is loaded once before it is timed. Their
forecasts have been learnt beforehand, as a server does bit by bit while the history arrives.

Uploads are sent by eight clients over HTTP, and made beforehand. Only facts that the server has acknowledged
count, and the requests that the store gained are checked against those sent. The target is 10,000 facts
a second. There are three loads:

  backlog   whole sessions, in the batches that a machine makes after some time offline
  pieces    the next 100 facts of a session that the server knows
  live      the next request and tool call of an open run, which is what a connected machine sends

Building the store takes most of the time. `--database` keeps it for another run.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from statistics import median
from typing import NamedTuple

import heavy
import httpx
import psutil
import zstandard
from harness import ROOT, RUNGLASS, figure, p95, parser, scratch_home

from runglass import clock, limits
from runglass.facts.model import Facts
from runglass.live import learning
from runglass.store import members, sessions
from runglass.store.database import Database
from runglass.store.pool import connect
from runglass.team import accounts, passwords, upload, wire
from runglass.team.door import SIGN_IN
from runglass.team.sharing import pieces

sys.path.insert(0, str(ROOT))
from tests.support.postgres import Cluster

DOMAIN = "benchmark.invalid"
FACTS, CLIENTS = 20_000_000, 8
# What docs/deployment.md recommends.
TUNING = {"shared_buffers": "2GB", "max_wal_size": "8GB", "work_mem": "64MB", "random_page_cost": "1.1"}
PAGES = (
    "/team",
    "/team?since=all",
    "/",
    "/usage",
    "/usage?by=project",
    "/usage?by=branch&since=all",
    "/sessions",
    "/insights",
    "/insights/files",
    "/members",
)
_seeds = count(time.time_ns())


class Upload(NamedTuple):
    token: str
    body: bytes
    facts: int
    requests: int


def build(db: Database, size: int, facts: int) -> list[members.Member]:
    if any(not email.endswith(DOMAIN) for email in members.names(db).values()):
        sys.exit("That database has a team in it. Made-up sessions belong in an empty one.")
    if not members.names(db):
        started, now = time.perf_counter(), clock.now()
        ids = [members.add(db, f"m{n:03}@{DOMAIN}", "member" if n else "admin", now).id for n in range(size)]
        db.run("SET synchronous_commit = off")
        made = heavy.fill(db, int(facts / 2.08), ids, days=max(365 * facts // FACTS, 2))
        # `fill` skips the claims, whose index is the largest that an upload writes to.
        db.run(
            "INSERT INTO claims SELECT member, hashtextextended(session || ' ' || n, 0) AS key, session, at,"
            " last_at FROM summaries, generate_series(1, requests + runs) AS n ORDER BY member, key"
        )
        db.run("VACUUM ANALYZE")
        db.run("CHECKPOINT")
        figure("store: facts", made, "")
        figure("store: built in", time.perf_counter() - started, "s")
        [(stored,)] = db.rows("SELECT pg_database_size(current_database())")
        figure("store: on disk, for each fact", stored / made, "bytes")
    return members.everyone(db)


@contextmanager
def server(database_url: str) -> Iterator[str]:
    environment = {**os.environ, "RUNGLASS_DATABASE_URL": database_url}
    with subprocess.Popen([RUNGLASS, "serve", "--port", "0"], env=environment, stdout=subprocess.PIPE) as run:
        try:
            yield run.stdout.readline().split()[-1].decode()
        finally:
            run.terminate()


def session(member: int, requests: int, ago_ms: int) -> Facts:
    project = f"github.com/acme/service-{member // 8 * 2}"
    return heavy.session_facts(
        heavy.Plan(next(_seeds), member, clock.now() - ago_ms, requests, project, "main")
    )


def packed(token: str, parts: Sequence[Facts]) -> Upload:
    body = zstandard.compress(b"".join(upload.line(wire.Record(part)) for part in parts))
    return Upload(token, body, sum(map(wire.size_of, parts)), sum(len(part.requests) for part in parts))


def backlog(member: int, token: str) -> list[Upload]:
    work = [session(member, heavy.SESSION_REQUESTS, n * heavy.DAY_MS // 3) for n in range(10, 0, -1)]
    records = (wire.Record(piece) for facts in work for piece in pieces(facts, limits.RECORD_FACTS))
    return [packed(token, [record.facts for record in batch]) for batch in upload.batches(records)]


def in_pieces(member: int, token: str) -> list[Upload]:
    return [packed(token, [piece]) for piece in pieces(session(member, 500, heavy.DAY_MS // 2), 100)]


def live(member: int, token: str) -> list[Upload]:
    """The first upload brings a session's first half, which is not timed."""
    parts = list(pieces(session(member, heavy.SESSION_REQUESTS, heavy.HOUR_MS * 2), 2))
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
    figure(f"{name}: facts, over {seconds:.0f} s", rate, "/s")
    figure(f"{name}: uploads", len(uploads) / seconds, "/s")
    figure(f"{name}: an upload, p95", p95(took) * 1000, "ms")
    for program, spent in used.items():
        if spent:
            figure(f"{name}: processor time of {program} for an upload", spent / len(uploads) * 1000, "ms")


def open_runs(db: Database, urls: Sequence[str], tokens: dict[int, str]) -> list[list[Upload]]:
    """Returns uploads that say nothing new, but that the runs' machines are still there."""
    working = list(tokens)[::5]
    for member in working:
        learning.learner(db, member)
    turns = []
    for member in working:
        facts = session(member, 20, 10 * 60_000)
        facts.events.pop()
        turns.append([packed(tokens[member], [facts])])
    send(urls, turns)
    for member in working:
        learning.learner(db, member)
    return turns


def pages(db: Database, url: str, viewer: members.Member, repeat: int) -> None:
    cookies = {SIGN_IN: passwords.admit(db, viewer, clock.now())}
    paths = [path for path in PAGES if viewer.role == "admin" or path != "/members"]
    with httpx.Client(base_url=url, cookies=cookies, trust_env=False, verify=False, timeout=600) as http:
        for path in (*paths, f"/sessions/{sessions.ids(db, viewer.id)[0]}"):
            first, *took = [
                http.get(path).raise_for_status().elapsed.total_seconds() * 1000 for _ in range(repeat + 1)
            ]
            shown = path.rstrip("0123456789")
            name = f"{viewer.role}: {shown} (first {first:.0f}, median {median(took):.0f}), p95"
            figure(name, p95(took), "ms", "target", 300)


def main() -> None:
    options = parser(__doc__.partition("\n")[0])
    options.add_argument("--facts", type=int, help="Fewer facts make a shorter history, not a quieter team.")
    options.add_argument(
        "--database", metavar="URL", help="An empty PostgreSQL, or one that this has filled."
    )
    options.add_argument("--only", choices=("pages", "uploads"))
    asked = options.parse_args()
    size, facts, repeat = (8, 20_000, 2) if asked.quick else (500, FACTS, 20)
    with ExitStack() as stack:
        stack.enter_context(scratch_home("[budgets]\nmonth = 100000\nrun = 50\n"))
        database_url = asked.database or stack.enter_context(Cluster(**TUNING)).fresh_url()
        db = stack.enter_context(closing(connect(database_url)))
        team = build(db, size, asked.facts or facts)
        tokens = {each.id: accounts.issue_token(db, each, "laptop", clock.now()) for each in team}
        urls = [stack.enter_context(server(database_url)) for _ in range(2)]
        if asked.only != "uploads":
            heartbeats = open_runs(db, urls, tokens)
            for viewer in team[:2]:
                send(urls, heartbeats)
                pages(db, urls[0], viewer, repeat)
        if asked.only != "pages":
            senders = list(tokens.items())[: CLIENTS if asked.quick else 160]
            load(db, urls, "backlog", [backlog(*sender) for sender in senders])
            load(db, urls, "pieces", [in_pieces(*sender) for sender in senders])
            turns = [live(*sender) for sender in senders]
            send(urls, [turn[:1] for turn in turns])
            load(db, urls, "live", [turn[1:] for turn in turns])


if __name__ == "__main__":
    main()
