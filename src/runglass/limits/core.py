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

# --- The collector

# The dashboard's port, unless the config names one or it is taken.
DEFAULT_PORT = 7466
# How often processes, status files and the clock are looked at while a session is open.
TICK_S = 1.0
# How often every agent's folder is searched for transcripts that no hook has named.
RESCAN_S = 60.0
# The collector leaves after this long without an agent, a browser or a delivery that needs it.
IDLE_EXIT_S = 30 * 60
