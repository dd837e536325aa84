# --- Transcripts and the store

# Transcripts are read in pieces of this size: small enough to stay in the processor's cache.
READ_CHUNK_BYTES = 1 << 20
# A longer line is skipped and counted. Real ones reach 3 MB.
MAX_LINE_BYTES = 32 << 20
# Facts are stored after this much of one session's transcripts, which keeps memory flat.
IMPORT_PIECE_BYTES = 64 << 20
# With less than this to read, starting worker processes costs more than it saves.
PARALLEL_IMPORT_BYTES = 8 << 20
# One writer cannot keep up with more readers than this, and each takes memory.
MAX_IMPORT_WORKERS = 4
# Two witnesses date the same thing at most this far apart.
WITNESS_SKEW_MS = 60_000
# Ids that vendors mint are longer. A shorter one comes from a gateway and is unique at best in its session.
MIN_GLOBAL_ID_CHARS = 20
# No real request comes near this count in any bucket; a line that claims more is damaged.
MAX_TOKENS = 10**10
# The year 3000: later times are damage, and would overflow date arithmetic.
MAX_TIME_MS = 32_503_680_000_000
# Names that a model or a repository chose (tools, models, branches, paths) are cut to this length.
MAX_NAME_CHARS = 300
# How long a writer waits for another before it gives up with a message.
STORE_BUSY_S = 30
# config.toml is typed by hand; anything larger is another file.
MAX_CONFIG_BYTES = 1 << 20

# SQLite's cache during a large import.
IMPORT_CACHE_BYTES = 24 << 20
# An import commits this often, so that one that is killed loses little work.
IMPORT_COMMIT_S = 1.0
# This much at a transcript's start, and before where reading stopped, tells whether it was rewritten.
FINGERPRINT_BYTES = 512
# A transcript's tool calls that wait for their results. Only damage leaves more open.
MAX_OPEN_TRANSCRIPT_CALLS = 200
# Retention is applied this often.
RETENTION_EVERY_MS = 6 * 3_600_000
# Only the end of a repository's reflog is read for the commit at an event's time.
REFLOG_TAIL_BYTES = 64 << 10
# One post of OpenTelemetry logs. The client sends at most 512 records at once.
MAX_TELEMETRY_BYTES = 16 << 20

# --- The collector

# The dashboard's port, unless the config names one or it is taken.
DEFAULT_PORT = 7466
# How often processes, status files and the clock are looked at while a session is open.
TICK_S = 1.0
# A transcript is looked at this often just after a hook, since a turn's last response lands after Stop.
EAGER_TICK_S = 0.1
EAGER_FOR_S = 2.0
# A transcript is followed for this long after a hook has named it. Then only the search below finds changes.
FOLLOW_S = 10 * 60
# With nothing open, the board is still renewed this often: days end and limits reset.
IDLE_TICK_S = 15.0
# How long a command waits for the collector to start or to stop.
COLLECTOR_WAIT_S = 20.0
# The collector's log, of which one older file is kept.
MAX_LOG_BYTES = 1 << 20
# How often every agent's folder is searched for transcripts that no hook has named.
RESCAN_S = 60.0
# The collector leaves after this long without an agent, a browser or a delivery that needs it.
IDLE_EXIT_S = 30 * 60
