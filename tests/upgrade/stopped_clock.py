"""`python stopped_clock.py MILLISECONDS ARGUMENT…` runs runglass at a time that stands still."""

import sys
import time

from runglass.__main__ import main
from runglass.capture import process

if __name__ == "__main__":
    now_ns = int(sys.argv.pop(1)) * 10**6
    time.time_ns = lambda: now_ns
    if sys.argv[1] == "emit":
        process.host = lambda: "elsewhere"  # Or only this machine would notice that the agent has gone.
    main()
