"""Runs every benchmark in turn. Each prints its figures beside its peer, baseline or target."""

import subprocess
import sys
from pathlib import Path

from harness import parser

NAMES = (
    "hook_delay",
    "importing",
    "codex",
    "reports",
    "live",
    "reporters",
    "forecast_speed",
    "pages",
    "team",
    "faults",
)

if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("names", nargs="*", metavar="NAME", help=f"Only these, of: {', '.join(NAMES)}.")
    chosen, failed = options.parse_args(), []
    for name in chosen.names or NAMES:
        print(f"\n== {name}", flush=True)
        command = [sys.executable, str(Path(__file__).with_name(f"{name}.py")), *["--quick"] * chosen.quick]
        if subprocess.run(command, check=False).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
