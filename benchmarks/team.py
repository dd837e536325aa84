"""A team's server on PostgreSQL: how fast its pages and commands are, and how many facts it takes in.

The large store holds a year of 500 members' work, 20 million made-up facts (see `heavy.py`); the small one
has 8 members and 20,000 facts. PostgreSQL, two `runglass serve` processes and this program share the machine.
Every commit is flushed to disk.

Pages are asked for one at a time, as an admin and as a member, while a fifth of the members have an open
run. Each is loaded once before it is timed, and the target is 300 ms at p95. Forecasts have been learnt
beforehand, as a server does bit by bit while the history arrives. Commands are timed as in `reports.py`,
beside the small store. For uploads, see `uploads.py`.

Building the large store takes most of the time. `--database` keeps it for another run.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from statistics import median

import heavy
import uploads
from harness import ROOT, RUNGLASS, command_ms, figure, least_ms, p95, parser, scratch_home
from served import Server

from runglass import clock
from runglass.live import learning
from runglass.store import members, sessions
from runglass.store.database import Database
from runglass.store.pool import connect
from runglass.team import accounts, passwords
from runglass.team.door import SIGN_IN

sys.path.insert(0, str(ROOT))
from tests.support.postgres import Cluster

DOMAIN = "benchmark.invalid"
SMALL, LARGE = (8, 20_000), (500, 20_000_000)  # Members and facts.
SENDERS, TARGET_MS = 160, 300
# What docs/deployment.md recommends.
TUNING = {"shared_buffers": "2GB", "max_wal_size": "8GB", "work_mem": "64MB", "random_page_cost": "1.1"}
PAGES = """
    /team /team?since=all / /usage /usage?by=project /usage?since=all /usage?by=branch&since=all
    /sessions /sessions/{session} /insights /insights/files /insights/files?since=all /account /device
"""
ADMINS_PAGES = "/members /members/{member} /metrics /healthz /readyz /sign-in"
ADDRESSES = [*PAGES.split(), *ADMINS_PAGES.split()]
GUEST = f"guest@{DOMAIN}"
COMMANDS = [
    "team members",
    "team usage",
    "team usage --by project --since 30d",
    f"team invite {GUEST}; team reset {GUEST}; team token {GUEST}; team remove {GUEST} --delete-data --yes",
]


def build(db: Database, size: int, facts: int) -> list[members.Member]:
    if any(not email.endswith(DOMAIN) for email in members.names(db).values()):
        sys.exit("That database has a team in it. Made-up sessions belong in an empty one.")
    if not members.names(db):
        started, now = time.perf_counter(), clock.now()
        ids = [members.add(db, f"m{n:03}@{DOMAIN}", "member" if n else "admin", now).id for n in range(size)]
        db.run("SET synchronous_commit = off")
        made = heavy.fill(db, int(facts / 2.08), max(365 * facts // LARGE[1], 2), ids)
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
def server() -> Iterator[str]:
    with subprocess.Popen([RUNGLASS, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as run:
        try:
            yield run.stdout.readline().split()[-1]
        finally:
            run.terminate()


def open_runs(db: Database, urls: Sequence[str], tokens: dict[int, str]) -> list[list[uploads.Upload]]:
    """Returns uploads that say nothing new, but that the runs' machines are still there."""
    working = list(tokens)[::5]
    for member in working:
        learning.learner(db, member)
    turns = []
    for member in working:
        facts = uploads.session(member, 20, 10 * 60_000)
        facts.events.pop()
        turns.append([uploads.packed(tokens[member], [facts])])
    uploads.send(urls, turns)
    for member in working:
        learning.learner(db, member)
    return turns


def time_pages(db: Database, url: str, viewer: members.Member, repeat: int) -> None:
    site = Server(url, cookie=f"{SIGN_IN}={passwords.admit(db, viewer, clock.now())}")
    session = sessions.ids(db, viewer.id)[0]
    for address in ADDRESSES if viewer.role == "admin" else PAGES.split():
        first, *took = [site.ms(address.format(session=session, member=viewer.id)) for _ in range(repeat + 1)]
        name = f"{viewer.role}: {address} (first {first:.0f}, median {median(took):.0f})"
        figure(name, p95(took), "ms p95", "target", TARGET_MS)


def command_times(url: str, token: str, leaver: members.Member) -> dict[str, float]:
    times = {command: took for line in COMMANDS for command, took in least_ms(line, 3).items()}
    started = time.perf_counter()
    with server():
        times["serve, until it listens"] = 1000 * (time.perf_counter() - started)
    times["login"], times["logout"] = command_ms(f"login {url} --token -", token), command_ms("logout")
    times["team remove, with all that they sent"] = command_ms(
        f"team remove {leaver.email} --delete-data --yes"
    )
    return times


def time_team(database_url: str, size: tuple[int, int], repeat: int, senders: int) -> dict[str, float]:
    """Prints the figures of pages and uploads, and returns those of the commands."""
    print(f"\n{size[0]} members, {size[1]:,} facts")
    with ExitStack() as stack:
        stack.enter_context(scratch_home("[budgets]\nmonth = 100000\nrun = 50\n"))
        os.environ["RUNGLASS_DATABASE_URL"] = database_url
        db = stack.enter_context(closing(connect(database_url)))
        team = build(db, *size)
        tokens = {each.id: accounts.issue_token(db, each, "laptop", clock.now()) for each in team}
        urls = [stack.enter_context(server()) for _ in range(2)]
        heartbeats = open_runs(db, urls, tokens)
        for viewer in team[:2]:
            uploads.send(urls, heartbeats)
            time_pages(db, urls[0], viewer, repeat)
        if senders:
            uploads.time_loads(db, urls, list(tokens.items())[:senders])
        return command_times(urls[0], tokens[team[-1].id], team[-1])


def main() -> None:
    options = parser(__doc__)
    options.add_argument(
        "--database", metavar="URL", help="An empty PostgreSQL, or one that this has filled."
    )
    options.add_argument("--no-uploads", action="store_true", help="Only pages and commands.")
    asked = options.parse_args()
    senders = 0 if asked.no_uploads else SENDERS
    with Cluster(**TUNING) as cluster:
        if asked.quick:
            small, large = {}, time_team(cluster.fresh_url(), SMALL, 2, senders)
        else:
            small = time_team(cluster.fresh_url(), SMALL, 20, 0)
            large = time_team(asked.database or cluster.fresh_url(), LARGE, 20, senders)
    for command, took in large.items():
        figure(command.replace(GUEST, "EMAIL"), took, "ms", "small team", small.get(command))


if __name__ == "__main__":
    main()
