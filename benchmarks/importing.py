"""The first import and `usage --json` afterwards, beside ccusage and agentsview, on 20 MB and 2 GB.

The histories are made by `corpus.py` and lie in the page cache. Times are medians of whole commands, taken in
turn. ccusage keeps nothing, so its scan stands against both. Neither agentsview nor runglass has a daemon.
Memory is the peak of the resident sets of all of a command's processes added up, sampled every 10 ms in a run
of its own. `--huge` adds 20 GB, for memory alone.
"""

import contextlib
import os
import shutil
import statistics
import subprocess
import time
from pathlib import Path

import dashboards
import psutil
from corpus import write_history, write_one_session
from harness import AGENTSVIEW, PEERS, RUNGLASS, figure, parser, scratch_home, timed

from runglass.home import Home

IMPORT, USAGE = [RUNGLASS, "import"], [RUNGLASS, "usage", "--json"]
CCUSAGE = [str(PEERS / "node_modules" / ".bin" / "ccusage"), "claude", "daily", "--json", "--offline"]


def peak_mb(command: list[str]) -> float:
    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(True)]))
        time.sleep(0.01)
    assert process.returncode == 0
    return peak / 1e6


def size_mb(files: list[Path]) -> float:
    return sum(file.stat().st_size for file in files if file.is_file()) / 1e6


def empty(home: Home) -> None:
    for file in home.data.glob(f"{home.store.name}*"):
        file.unlink()


def agentsview(repeat: int) -> tuple[float, float, float]:
    """Its first sync and report, its report afterwards, and its store's size."""
    data = Path.home() / ".agentsview"
    os.environ.update(
        AGENTSVIEW_DATA_DIR=str(data),
        AGENTSVIEW_NO_DAEMON="1",
        AGENTSVIEW_DISABLE_UPDATE_CHECK="1",
        AGENTSVIEW_TELEMETRY_ENABLED="0",
        CLAUDE_PROJECTS_DIR=os.path.join(os.environ["CLAUDE_CONFIG_DIR"], "projects"),
    )
    report = [AGENTSVIEW, "usage", "daily", "--all", "--json", "--offline"]
    first = timed([AGENTSVIEW, "sync"]) + timed(report)
    return first, timed(report, repeat), size_mb(list(data.rglob("*")))


def compare(label: str, copies: int, most_bytes: int | None, repeat: int) -> None:
    with scratch_home() as home:
        write_history(Path(os.environ["CLAUDE_CONFIG_DIR"]), copies, most_bytes)
        os.sync()
        memory, their_memory = peak_mb(IMPORT), peak_mb(CCUSAGE)
        imports, scans = [], []
        for _ in range(repeat):
            empty(home)
            imports.append(timed(IMPORT))
            scans.append(timed(CCUSAGE))
        first, scan, again = (
            statistics.median(imports),
            statistics.median(scans),
            timed(USAGE, 2 * repeat + 1),
        )
        synced, reported, their_size = agentsview(repeat)
        figure(f"{label}: first import", first, "s", "ccusage", scan)
        figure(f"{label}: first import", first, "s", "agentsview", synced)
        figure(f"{label}: usage --json afterwards", again * 1000, "ms", "ccusage", scan * 1000)
        figure(f"{label}: usage --json afterwards", again * 1000, "ms", "agentsview", reported * 1000)
        figure(f"{label}: peak memory", memory, "MB", "ccusage", their_memory)
        figure(f"{label}: store", size_mb([home.store]), "MB", "agentsview", their_size)
        dashboards.compare(label)


def memory_alone(label: str, one_file: bool, copies: int) -> None:
    with scratch_home():
        folder = Path(os.environ["CLAUDE_CONFIG_DIR"])
        (write_one_session if one_file else write_history)(folder, copies)
        start = time.perf_counter()
        figure(f"{label}: peak memory", peak_mb(IMPORT), "MB", "target", 200)
        figure(f"{label}: first import, while sampled", time.perf_counter() - start, "s")
        figure(f"{label}: usage --json afterwards", timed(USAGE, 3) * 1000, "ms")
        shutil.rmtree(folder)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--huge", action="store_true", help="Also 20 GB, which needs as much free disk.")
    chosen = options.parse_args()
    compare("20 MB", 1, 20_000_000, 1 if chosen.quick else 5)
    if not chosen.quick:
        compare("2 GB", 10, None, 5)
        memory_alone("One file of 1 GB", True, 5)
    if chosen.huge:
        memory_alone("20 GB", False, 100)
