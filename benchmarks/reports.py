"""Times the commands on a small history, on a heavy user's year, and on ten times that.

A figure is the wall time of the whole command, from the start of Python: the least of three runs, or of two
if they take over a second. The commands that go through everything run once.
No collector runs and no transcript is new. Beside it stands the same command on
the next smaller store of `histories.py`. Against a tenth of the data, a ratio above 0.1 means that the time
grows more slowly than the data; against a hundredth, 0.01.
"""

from collections import defaultdict

import heavy
import histories
from harness import figure, least_ms, parser, scratch_home

from runglass.cli.usage import KEYS

REPORTS = [
    "usage --json",
    "usage --timezone Asia/Kolkata",
    "usage --why",
    "usage --since 7d --project service-*",
    *(f"usage --by {key}" for key in KEYS if key != "day"),
    "runs",
    "runs --since 7d --json",
    "sessions",
    "sessions --sort cost --model opus",
    "sessions --search flaky",
    f"sessions {heavy.LONG_SESSION_ID}",
    "tools",
    "tools --classes --since 30d",
    "files",
    "files --since 30d --branch main",
    "prices",
    "status",
    "top --json",
    "wait",
]
# These are run with a reporter in the config. The commands of one line are run in turn.
REPORTER = '[[reporters]]\nuse = "jsonl"\npath = "events.jsonl"\n'
CHORES = [
    "--help",
    "import",
    "pause; resume",
    "setup claude --yes; doctor; remove claude --yes",
    "collector start; collector status; --no-browser; collector stop",
    "reporters list; reporters test; reporters skip jsonl; reporters retry; flush",
]
# These need facts, which the tenfold store's copies lack, or would take minutes there. Each is run once.
WHOLE = [
    "eval",
    "runs --csv",
    "usage --by run --json",
    "export --csv --since 7d",
    "shared --backfill github.com/acme/service-11",
    "backup",
    "forget --since 7d --yes",
]


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    rounds = 1 if quick else 3
    with scratch_home():
        empty = least_ms("usage", rounds)["usage"]
    smaller: dict[str, float] = defaultdict(lambda: empty)

    def measure(lines: list[str], rounds: int, beside: str) -> None:
        for line in lines:
            for command, took in least_ms(line, rounds).items():
                figure(command, took, "ms", beside, smaller[command])
                smaller[command] = took

    for history, home in histories.homes(quick):
        measure(REPORTS, rounds, history.smaller)
        home.config_file.write_text(home.config_file.read_text() + REPORTER)
        measure(CHORES, rounds, history.smaller)
        if not history.copied:
            measure(WHOLE, 1, history.smaller)


if __name__ == "__main__":
    main()
