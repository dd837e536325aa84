# --- Runs

# Hooks and transcripts date the same end this far apart at most. Work that soon after it is a straggler.
END_SKEW_MS = 3_000
# An asynchronous hook starts this much later than its event at most, on a loaded machine.
LATE_HOOK_MS = 10_000
# Without prompt ids, a prompt after this much silence is a new task and not a remark on the running one.
QUIET_MS = 60_000
# A run that nothing vouches for is unknown after this much silence. Models think for minutes, not longer.
SILENT_MS = 15 * 60_000
# The same during a command or a question, which are silent by nature. Only hooks would report their end
# at once, so a run that is known from its transcript alone gets less time.
SILENT_STEP_MS = 12 * 3_600_000
SILENT_STEP_UNHOOKED_MS = 3_600_000
# An agent takes up its subagents' reports at once. After this long, no follow-up turn is coming.
FOLLOW_UP_MS = 30_000
# How many of a run's latest tool calls can still be going. Clients run ten or twenty side by side.
MAX_OPEN_CALLS = 64
# A longer task list is no plan that a person follows; further entries are left out of the counts.
MAX_TASKS = 1_000

# --- Stuck runs

# The same command, failing this often with no edit in between, will not pass on the next try either.
STUCK_COMMAND_FAILURES = 3
# One tool that fails this often in a row, whatever its input.
STUCK_TOOL_FAILURES = 5
# Rounds of editing and failing tests. Two or three are ordinary work.
STUCK_TEST_ROUNDS = 4
# After this many other calls the agent has moved on from a failure.
STUCK_FORGOTTEN_CALLS = 12
# A command is far slower than usual at this many times its usual duration, and no sooner than this.
STUCK_SLOW_FACTOR = 5
STUCK_SLOW_MS = 120_000
