"""Server time of every page and API route, and the time to open a very long session in Chromium.

The real collector serves two stores from `heavy.py`: 20,000 requests in 60 days, and 2 million in a year.
The second is then made tenfold, as in `reports.py`, and timed with three fetches of each address.
Each also holds the demo's four open runs. An address is fetched once unmeasured and then 20 times over
loopback; its time runs from connecting to the answer's last byte. `{session}` is another session each time,
drawn evenly from all. No answer is cached but the forecast's record, whose first replay is timed apart.

Downloads of whole tables grow with the store, so they have no target; each is the median of three.

The long session has 20,000 tool calls and as many requests. Its time runs from the start of the navigation
until the page has loaded and drawn a frame, the median of five. Targets: 100 ms at p95, and 1 s.
"""

import json
import shutil
import statistics
import subprocess
import time
from collections.abc import Sequence
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import heavy
from harness import RUNGLASS, figure, p95, parser, scratch_home
from playwright.sync_api import sync_playwright
from reports import TIMES, multiply

from runglass import clock
from runglass.collector import control
from runglass.demo import plot
from runglass.home import Home
from runglass.ledger.record import record
from runglass.pricing.table import bundled
from runglass.reports.sessions import session_named
from runglass.store.database import LOCAL
from runglass.store.sqlite import open_sqlite

TARGET_MS, OPEN_TARGET_MS = 100, 1000
PAGES = """
    / /attention /health
    /usage /usage?since=today /usage?since=90d&by=project /usage?since=all /usage?since=365d&by=branch
    /usage?since=all&project=service-0&timezone=Asia/Kolkata
    /sessions /sessions?sort=cost&page=20 /sessions?q=flaky+login /sessions?model=opus
    /sessions/{session} /sessions/{session}?show=calls
    /insights /insights?since=all /insights?since=all&model=opus /insights?since=90d&project=service-0
"""
# Panels that a page fetches once it shows.
PARTS = "/insights/forecast /insights/files /insights/files?since=all /insights/files?since=all&model=opus"
API = """
    now health forecast usage usage?by=model series why runs?limit=100 sessions?limit=100 sessions/{session}
    tools files?limit=100 outcomes waiting
"""
DOWNLOADS = ("sessions?format=csv", "runs?format=csv", "files?format=csv")
DRAWN = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


class Server:
    def __init__(self) -> None:
        started = subprocess.run([RUNGLASS, "--no-browser"], check=True, capture_output=True, text=True)
        self.sign_in_url = started.stdout.split()[-1]
        parts = urlsplit(self.sign_in_url)
        self.host, self.token = parts.netloc, parts.query.removeprefix("token=")

    def get(self, address: str) -> bytes:
        with closing(HTTPConnection(self.host)) as connection:
            connection.request("GET", address, headers={"authorization": f"Bearer {self.token}"})
            response = connection.getresponse()
            if response.status != 200:
                raise SystemExit(f"{address} was answered with {response.status}")
            return response.read()

    def time(self, address: str) -> float:
        """In milliseconds."""
        start = time.perf_counter()
        self.get(address)
        return 1000 * (time.perf_counter() - start)

    def times(self, address: str, sessions: Sequence[int]) -> list[float]:
        """One for each of `sessions`, after one to warm up."""
        return [self.time(address.format(session=session)) for session in [sessions[0], *sessions]][1:]


def fill(home: Home, requests: int, days: int, long: int, ready: Path | None) -> int | None:
    """Returns the long session's number."""
    if ready:
        shutil.copy(ready, home.store)
    with closing(open_sqlite(home.store)) as db:
        if not ready:
            heavy.fill(db, requests, days=days, long_session=long)
            heavy.mark_derived(db)
        now = clock.now()
        for part in plot.live(now):
            record(db, LOCAL, next(part).between(0, now), bundled())
        return session_named(db, heavy.LONG_SESSION_ID) if long else None


def time_routes(server: Server, size: str, repeat: int) -> None:
    listed = json.loads(server.get("/api/v1/sessions?sort=started"))["sessions"]
    sessions = [listed[n * len(listed) // repeat]["session"] for n in range(repeat)]
    figure("  The forecast's record, replayed", server.time("/insights/forecast"), "ms")
    routes = [f"/api/v1/{path}" for path in API.split()]
    for kind, addresses in (("page", PAGES.split()), ("late panel", PARTS.split()), ("API route", routes)):
        slowest = 0.0
        for address in addresses:
            took = p95(server.times(address, sessions))
            figure(f"  {address}", took, "ms p95")
            slowest = max(slowest, took)
        figure(f"Slowest {kind}, {size}", slowest, "ms p95", "target", TARGET_MS)


def time_downloads(server: Server) -> None:
    for path in DOWNLOADS:
        figure(f"  /api/v1/{path}", statistics.median(server.times(f"/api/v1/{path}", [0] * 3)), "ms")


def time_opening(server: Server, session: int, calls: int, repeat: int) -> None:
    address = f"/sessions/{session}"
    name = f"Session of {calls:,} tool calls"
    figure(f"{name}, server", statistics.median(server.times(address, [session] * repeat)), "ms")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        times = []
        for _ in range(repeat):
            page.goto(server.sign_in_url)
            page.goto(f"http://{server.host}{address}")
            times.append(page.evaluate(DRAWN))
        page.get_by_role("link", name=f"Tool calls {calls:,}").wait_for()
    figure(f"{name}, open in Chromium", statistics.median(times), "ms", "target", OPEN_TARGET_MS)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--store", type=Path, help="A runglass.db from heavy.py, to save filling one.")
    asked = options.parse_args()
    sizes = [(5000, 60, 1000)] if asked.quick else [(20_000, 60, 0), (2_000_000, 365, 20_000)]
    for requests, days, long in sizes:
        with scratch_home() as home:
            session = fill(home, requests, days, long, asked.store if requests == 2_000_000 else None)
            server = Server()
            time_routes(server, f"{requests:,} requests", 2 if asked.quick else 20)
            time_downloads(server)
            if session:
                time_opening(server, session, long, 1 if asked.quick else 5)
                control.stop(home)
                time.sleep(2)  # The system closes an ended process's files a moment later.
                multiply(home)
                time_routes(Server(), f"{requests * TIMES:,} requests", 3)


if __name__ == "__main__":
    main()
