"""The API beside the nearest routes of agentsview's server. `importing.py` calls this for each history.

Each program serves the store that it has just made of the same transcripts. A figure is the median of five
fetches after one that is not counted, over all time. `{session}` is the latest sessions in turn, the same
ones for both. The answers are alike, not equal: see each program's OpenAPI document. agentsview's extra
breakdowns and its watching of files are turned off, and the sessions that it hides by default are included.
"""

import json
import os
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from harness import AGENTSVIEW, figure
from served import Dashboard, Server

FETCHES = 5
ALL = "include_one_shot=true&include_automated=true"
PAIRS = {
    "usage": f"usage/summary?no_default_range=true&breakdowns=false&session_counts=false&{ALL}",
    "sessions?limit=100": f"sessions?limit=100&{ALL}",
    "sessions?sort=cost&limit=100": f"usage/top-sessions?no_default_range=true&limit=100&{ALL}",
    "sessions/{session}": "sessions/{session}/timing",
    "tools": f"analytics/tools?from=2020-01-01&to=2040-01-01&{ALL}",
}


@contextmanager
def agentsview() -> Iterator[Server]:
    command = [AGENTSVIEW, "serve", "--port", "0", "--no-browser", "--no-sync", "--no-update-check"]
    # It would fetch prices from GitHub. A proxy that does not listen keeps it to those that it ships with.
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        offline = os.environ | {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": "", "no_proxy": ""}
        with subprocess.Popen(command, env=offline, stdout=subprocess.PIPE, text=True) as run:
            try:
                yield Server(next(word for line in run.stdout for word in line.split() if "http://" in word))
            finally:
                run.terminate()


def compare(label: str) -> None:
    ours = Dashboard()
    with agentsview() as theirs:
        known = {
            each["id"] for each in json.loads(theirs.get(f"/api/v1/sessions?limit=100&{ALL}"))["sessions"]
        }
        latest = json.loads(ours.get("/api/v1/sessions?limit=100"))["sessions"]
        both = [each for each in latest if each["session_id"] in known][:FETCHES]
        for our_route, their_route in PAIRS.items():
            took = ours.times(f"/api/v1/{our_route}", [each["session"] for each in both])
            their = theirs.times(f"/api/v1/{their_route}", [each["session_id"] for each in both])
            figure(f"{label}: /api/v1/{our_route}", median(took), "ms", "agentsview", median(their))
