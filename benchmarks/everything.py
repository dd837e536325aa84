"""Runs every benchmark in turn. Each prints its figures beside its peer, baseline or target."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import parser
from histories import KEPT

NAMES = (
    "inventory",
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


def main() -> None:
    options = parser(__doc__)
    options.add_argument("names", nargs="*", metavar="NAME", help=f"Only these, of: {', '.join(NAMES)}.")
    chosen, failed = options.parse_args(), []
    with tempfile.TemporaryDirectory(prefix="runglass-stores-") as stores:
        os.environ.setdefault(KEPT, stores)
        for name in chosen.names or NAMES:
            print(f"\n== {name}", flush=True)
            script, started = Path(__file__).with_name(f"{name}.py"), time.monotonic()
            if subprocess.run([sys.executable, script, *["--quick"] * chosen.quick], check=False).returncode:
                failed.append(name)
            print(f"== {name} took {time.monotonic() - started:.0f} s", flush=True)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
