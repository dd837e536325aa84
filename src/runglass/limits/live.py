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
SILENT_STEP_MS = 4 * 3_600_000
SILENT_STEP_UNHOOKED_MS = 3_600_000
# Reading or editing a file takes no time. One such call that took longer than this waited for permission.
INSTANT_TOOL_MS = 30_000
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

# --- The live view

# How long an end is left to settle before it is announced. After a hook's word only the last response is
# missing, which reaches the transcript about 100 ms later. Without one, a better witness may yet speak.
SETTLE_HOOKED_MS = 500
SETTLE_MS = 2_000
# A client's status file is believed once it has disagreed with the hooks for this long.
STATUS_GRACE_MS = 1_000
# The client's status file is a few hundred bytes.
MAX_STATUS_BYTES = 64 << 10
# A silent run whose client is seen at work gets a note of that when it is this close to lapsing.
VOUCH_BEFORE_MS = 5 * 60_000
# The wall clock gains this much on the monotonic one between two ticks only if the machine slept.
SLEEP_FROM_MS = 30_000
# Silent runs older than this are no longer looked after, nor is anything this old announced.
WATCHED_MS = 7 * 86_400_000
# What was announced is remembered for longer than the longest budget's period.
ANNOUNCED_MS = 40 * 86_400_000
# The board keeps this many ended runs, for this long.
ENDED_CARDS = 8
ENDED_CARDS_MS = 12 * 3_600_000
# Nobody reads more open runs than this, and each needs a forecast. The rest are counted.
MAX_CARDS = 60
# Processes and status files are looked at, and the snapshot is renewed, no more often than this.
LOOK_MS = 250
# The collector looks for a hook's write this often while agents are at work, and this often otherwise.
SPOOL_STEP_S = 0.004
QUIET_SPOOL_STEP_S = 0.05
LIVELY_S = 10.0
# How long one of the collector's threads keeps the interpreter from another. Python's default is 5 ms.
THREAD_TURN_S = 0.0005
# `wait` and `top` look again this often.
POLL_S = 0.25
# `statusline` trusts a snapshot with open runs for this long. A collector renews it in half the time.
SNAPSHOT_MS = 10_000
# Without open runs, only transcripts of sessions without hooks can make a snapshot wrong.
IDLE_SNAPSHOT_MS = 5 * 60_000
# A project's name is cut to this in a status line.
STATUSLINE_NAME_CHARS = 24
# Claude Code's status line input is about 2 KB.
MAX_STATUSLINE_BYTES = 1 << 20
# A status line's input comes at once. A shell prompt or tmux may hand on a pipe that stays silent.
STATUSLINE_INPUT_S = 0.05

# --- Budgets and plan limits

# The share of a budget or a plan limit at which a warning goes out.
WARN_AT = 0.8
# Usage can pass a limit by a little. A reading beyond this is in another unit, such as a time.
MAX_USED_PERCENT = 1_000
# The present pace is that of this share of a limit's window: the last hour of five.
PACE_SHARE = 0.2
# Readings are whole percents, so two that are closer in time than this say nothing about a pace.
PACE_MIN_MS = 5 * 60_000
# Readings whose windows reset this close together are of one window. Codex's reset time wobbles.
SAME_WINDOW_MS = 5 * 60_000
