# --- Reporters and the outbox

# Each reporter has a process of its own, of 15 to 60 MB. Entries past this many are refused.
MAX_REPORTERS = 50
# How long a reporter may take over one event, unless its `timeout` says otherwise.
REPORT_TIMEOUT_S = 10.0
MAX_REPORT_TIMEOUT_S = 3600.0
# Added to `timeout` before a reporter is killed, so that its own, clearer timeout comes first.
REPORT_GRACE_S = 2.0
# Importing a reporter can be slow on a busy machine or a cold disk.
REPORTER_LOAD_S = 60.0
# The pause after a failed delivery doubles from the first value up to the second.
FIRST_RETRY_S = 0.25
LONGEST_RETRY_S = 60.0
# A receiver's Retry-After is obeyed up to this: a wrong date must not silence it for ever.
MAX_RETRY_AFTER_S = 24 * 3600
# Raw payloads that one reporter may have waiting. Past this, its events wait without their payload.
MAX_RAW_WAITING_BYTES = 64 << 20
# The latest refused events of a destination are kept for `reporters retry`; older ones are only counted.
MAX_SET_ASIDE = 10_000
# A reporter that leaves the config keeps its backlog this long: editors empty a file as they save it.
REMOVED_REPORTER_MS = 10 * 60_000
# How often the outbox looks for entries that nobody will read.
OUTBOX_SWEEP_S = 60.0
# How long `flush` keeps trying, unless told.
FLUSH_TIMEOUT_S = 30.0
# An error is a line in a table.
MAX_ERROR_CHARS = 300
# A file that holds one token or address.
MAX_SECRET_BYTES = 16 << 10
# Of a receiver's answer, no more than this is read.
MAX_ANSWER_BYTES = 64 << 10
# Spans in one OTLP request: at about 600 bytes each, well below the 4 MB that receivers commonly take.
MAX_SPANS_PER_REQUEST = 1_000
# A shorter run ends while its user still looks at it.
NOTIFY_FINISHED_AFTER_S = 20.0
# A ping about something older than this would only mislead.
NOTIFY_STALE_MS = 5 * 60_000
