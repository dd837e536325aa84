"""Imports 500 MB of generated Codex rollouts, beside ccusage's scan of the same files.

The rollouts come from `rollouts.py` and are in the page cache. Both programs run as a user types them and
print daily totals as JSON; they take turns, and each figure is the median of its rounds. runglass starts
every round with no store, and also stores runs, tool calls and files, which ccusage does not read. Both
must give the generator's tokens. ccusage runs with `--offline`. It keeps nothing, so each of its reports is
a whole scan.
"""

import json
import os
import statistics
import subprocess
from pathlib import Path

import rollouts
from harness import PEERS, RUNGLASS, figure, parser, scratch_home, timed

OURS = [RUNGLASS, "usage", "--json"]
THEIRS = [PEERS / "node_modules" / ".bin" / "ccusage", "codex", "daily", "--offline", "--json"]
THEIR_NAMES = {"input": "inputTokens", "cache_read": "cacheReadTokens", "output": "outputTokens"}


def totals(command: list) -> dict:
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["totals"]


def main() -> None:
    megabytes, rounds = (20, 1) if parser(__doc__).parse_args().quick else (500, 7)
    with scratch_home() as home:
        true = rollouts.generate(Path(os.environ["CODEX_HOME"]), megabytes * 10**6)
        ours, theirs = totals(OURS), totals(THEIRS)
        for bucket, name in THEIR_NAMES.items():
            if not ours[bucket] == theirs[name] == true[bucket]:
                raise SystemExit(
                    f"{bucket}: {true[bucket]} written, {ours[bucket]} read, ccusage {theirs[name]}"
                )
        times = []
        for _ in range(rounds):
            for file in home.data.glob(f"{home.store.name}*"):
                file.unlink()
            times.append((timed(OURS), timed(OURS), timed(THEIRS)))
    first, later, scan = map(statistics.median, zip(*times, strict=True))
    figure(f"Codex, {megabytes} MB: import and report", first, "s", "ccusage", scan)
    figure(f"Codex, {megabytes} MB: each later report", later, "s", "ccusage", scan)


if __name__ == "__main__":
    main()
