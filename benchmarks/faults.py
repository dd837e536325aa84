"""Kills the collector, the importer and a team's server 200 times, and checks that nothing changes.

A seeded stand-in for an agent writes transcripts and fires hooks through `emit`. Meanwhile real processes
are killed with SIGKILL, most after a random number of writes and the rest after a random time. Disks fill
(a limit on file size), databases are locked, the spool's tail is torn, and the clock that the machine's
processes see moves by up to two days either way. Then the same work is done undisturbed. Tokens, cost, runs
and facts must be equal for each session, on the machine and on the server (SQLite), and a reporter must
have every event that `emit` wrote, in order and under one id. It exits 1 otherwise. Linux only.
"""

import compileall
import sys
from pathlib import Path

from harness import ROOT, figure, parser, scratch_home

sys.path.insert(0, str(ROOT))
from tests.faults.storm import differences, weather


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--seed", type=int, default=1)
    options.add_argument("--kills", type=int, default=200)
    chosen = options.parse_args()
    compileall.compile_dir(ROOT / "src", quiet=1)  # The processes write no bytecode, and start often.
    with scratch_home() as home:
        storm, stormy, calm = weather(
            Path(home.data).parent, chosen.seed, 3 if chosen.quick else chosen.kills
        )
    for name, count in sorted(storm.faults.items()):
        figure(name.capitalize(), count, "")
    figure("Hook events, each there once", storm.rig.emitted, "")
    figure(
        "Cost after the faults",
        stormy["totals"]["cost_usd"],
        "USD",
        "undisturbed",
        calm["totals"]["cost_usd"],
    )
    found = differences(stormy, calm)
    figure("Differences from the undisturbed run", len(found), "")
    if found:
        raise SystemExit("\n".join(found))


if __name__ == "__main__":
    main()
