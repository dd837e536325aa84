"""Server time of every page and API route, and the time to open a very long session in Chromium.

The real collector serves each store of `histories.py`, with the demo's four open runs added. An address is
fetched once unmeasured and then 20 times over loopback, or 3 times on the tenfold store. `{session}` is
another session each time, drawn evenly from those with facts. Beside an address stands the same one on the
next smaller store. No answer is cached but the forecast's record, whose first replay is timed apart. The
target is 100 ms at p95, up to the heavy year.

Downloads of whole tables grow with the store, so they have no target; each is fetched once.

The heavy year's long session has 20,000 tool calls and as many requests. Its time runs from the start of the
navigation until the page has loaded and drawn a frame, the median of five. The target is 1 s.
"""

import shutil
import statistics
from contextlib import closing

import heavy
import histories
from harness import figure, p95, parser
from playwright.sync_api import sync_playwright
from served import Dashboard

from runglass import clock
from runglass.demo import plot
from runglass.ledger.record import record
from runglass.pricing.table import bundled
from runglass.reports.sessions import session_named
from runglass.store.database import LOCAL, Database
from runglass.store.sqlite import open_sqlite
from runglass.web.render import static_path

TARGET_MS, OPEN_TARGET_MS = 100, 1000
PAGES = f"""
    / /attention /health {static_path()}/app.js
    /usage /usage?since=today /usage?since=90d&by=project /usage?since=all /usage?since=365d&by=branch
    /usage?since=all&project=service-0&timezone=Asia/Kolkata
    /sessions /sessions?sort=cost&page=20 /sessions?q=flaky+login /sessions?model=opus
    /sessions/{{session}} /sessions/{{session}}?show=calls
    /insights /insights?since=all /insights?since=all&model=opus /insights?since=90d&project=service-0
"""
# Panels that a page fetches once it shows.
PANELS = "/insights/forecast /insights/files /insights/files?since=all /insights/files?since=all&model=opus"
API = """
    now health forecast usage usage?by=model series why runs?limit=100 sessions?limit=100 sessions/{session}
    tools files?limit=100 outcomes waiting openapi.json
"""
ADDRESSES = {
    "page": PAGES.split(),
    "late panel": PANELS.split(),
    "API route": [*(f"/api/v1/{path}" for path in API.split()), "/api/v1", "/metrics"],
}
DOWNLOADS = [f"/api/v1/{table}?format=csv" for table in ("sessions", "runs", "files")]
DRAWN = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


def add_open_runs(db: Database) -> None:
    now = clock.now()
    for part in plot.live(now):
        record(db, LOCAL, next(part).between(0, now), bundled())


def some_sessions(db: Database, count: int) -> list[int]:
    rows = db.rows("SELECT DISTINCT session FROM log WHERE kind = 'facts' ORDER BY session")
    return [rows[n * len(rows) // count][0] for n in range(count)]


def opening_ms(server: Dashboard, session: int, calls: int, repeat: int) -> float:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        times = []
        for _ in range(repeat):
            page.goto(server.sign_in_url)
            page.goto(f"http://{server.host}/sessions/{session}")
            times.append(page.evaluate(DRAWN))
        page.get_by_role("link", name=f"Tool calls {calls:,}").wait_for()
    return statistics.median(times)


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    smaller: dict[str, float] = {}

    def show(name: str, took: float, unit: str, beside: str) -> float:
        figure(name, took, unit, beside, smaller.get(name))
        smaller[name] = took
        return took

    for history, home in histories.homes(quick):
        with closing(open_sqlite(home.store)) as db:
            add_open_runs(db)
            sessions = some_sessions(db, 3 if quick or history.copied else 20)
            long_session = session_named(db, heavy.LONG_SESSION_ID)
        server, beside = Dashboard(), history.smaller
        if not history.copied:
            show("The forecast's record, replayed", server.ms("/insights/forecast"), "ms", beside)
        for kind, addresses in ADDRESSES.items():
            times = [
                show(f"  {address}", p95(server.times(address, sessions)), "ms p95", beside)
                for address in addresses
            ]
            figure(f"Slowest {kind}", max(times), "ms p95", "target", None if history.copied else TARGET_MS)
        if not history.copied:
            for address in DOWNLOADS:
                show(address, server.ms(address), "ms", beside)
            calls = history.long_session
            took = opening_ms(server, long_session, calls, 1 if quick else 5)
            figure(f"Session of {calls:,} tool calls, open in Chromium", took, "ms", "target", OPEN_TARGET_MS)


if __name__ == "__main__":
    main()
