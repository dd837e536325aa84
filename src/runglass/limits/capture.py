# --- The hook and the spool

# A larger payload is dropped and counted. Real ones, with a whole file in them, reach a few MB.
MAX_PAYLOAD_BYTES = 64 << 20
# After this long without more input, a payload that is whole is taken though stdin is still open.
STDIN_QUIET_S = 0.2
# After this long `emit` waits for no more input. It ignores SIGTERM, so the agent's timeout cannot end it.
STDIN_DEADLINE_S = 3.0
# And it ends after this long whatever it is doing, such as waiting for a disk that hangs.
EMIT_DEADLINE_S = 60
# An asynchronous hook waits this long before it starts Python, which would otherwise compete with the client
# for the processor just while it runs a quick tool and sends its next request. See benchmarks/hook_delay.py.
ASYNC_HOOK_PAUSE_MS = 20
# The timeouts in an agent's settings. SessionEnd's is long, since the client otherwise allows only 1.5 s.
HOOK_TIMEOUT_S = 5
SESSION_END_TIMEOUT_S = 30
# About 400,000 events: months of heavy use without a collector. Later events are dropped and counted.
MAX_SPOOL_BYTES = 256 << 20
# Raw payloads join their events only while the spool stays below this, so they cannot crowd events out.
MAX_SPOOL_RAW_BYTES = 96 << 20
# No line of the spool is longer. A raw payload that would make it so is left out and counted.
MAX_RECORD_BYTES = 32 << 20
# The spool is taken in in transactions of this size.
DRAIN_BATCH_BYTES = 1 << 20
# Hooks try to start a collector at most this often: one takes a moment to come up, a broken one never.
COLLECTOR_RETRY_S = 15
# A command is classified by this much of its start. What follows is a script or a document.
CLASSIFIED_COMMAND_CHARS = 8192
# A prompt is classified by this much of its start, where people say what they want before they paste.
CLASSIFIED_PROMPT_CHARS = 600
# Where prompts are kept, a longer one is cut.
MAX_PROMPT_CHARS = 20_000
# Of the background tasks that a Stop lists, this many are kept, so that a record stays small.
MAX_BACKGROUND_TASKS = 1000
# An agent's settings are typed by hand; anything larger is another file.
MAX_SETTINGS_BYTES = 4 << 20
# How long `setup` waits for an agent's `--version`.
CLIENT_VERSION_TIMEOUT_S = 20
# PATH_MAX on Linux.
MAX_PATH_CHARS = 4096
# With less free space than this, `doctor` reports a problem.
LOW_DISK_BYTES = 100 << 20
