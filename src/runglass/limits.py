"""Every limit and threshold, each with its reason. `emit` imports this, so it imports nothing."""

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
# A process that records facts keeps the latest runs of this many sessions in memory, some 2 KB a tool call.
MAX_TAILS = 200
# Their facts are derived again from a mark, which follows the latest work in steps of this length.
MARK_STEP_MS = 20_000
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

# --- Codex, Gemini CLI and Cursor

# Codex gives its SessionEnd hook no longer than this, and warns at start about a greater timeout.
CODEX_HOOK_TIMEOUT_S = 3
# Gemini CLI and Cursor wait for a hook; this is the most that a stalled disk can cost them.
BLOCKING_HOOK_TIMEOUT_S = 5
# Codex and Gemini CLI say how a command ended within this much of either end of its output.
OUTCOME_BYTES = 400
# An old Codex copies a parent's history into a fork in one go: a longer pause ends the copy.
FORK_COPY_PAUSE_MS = 1000
# A Codex rollout names its session within this much of its start.
ROLLOUT_IDS_BYTES = 1024

# --- Reports

# The finest step of a report. Every time zone's days begin on a quarter of an hour.
SLOT_MS = 15 * 60_000
# The providers' shortest cache lifetime: after a pause this long, a cache can have expired.
CACHE_PAUSE_MS = 5 * 60_000
# The providers cache no less than this, so a smaller shortfall is no miss.
MIN_CACHE_MISS_TOKENS = 1024
# A subscription's short limit runs this long from its first request.
BLOCK_MS = 5 * 3_600_000
# A burn rate over a shorter time says more about one request than about the pace.
MIN_BURN_MS = 60_000
# No chart can show more steps than this, and each one costs time.
MAX_SERIES_STEPS = 2500
# How many lines a list shows in a terminal unless `--limit` says otherwise.
LIST_ROWS = 30
# How many runs the explanation of a cost names.
DEAREST_RUNS = 5
# They are sought only above the dearest of this many, which leaves about one run in a hundred to sort.
COST_SAMPLE_RUNS = 500
# A search of prompts looks for at most this many words, each of which costs a pass.
MAX_SEARCH_WORDS = 10
# `forget` names this many projects or transcripts one by one, and counts more.
NAMED_COPIES = 5
# A list without a limit is read and printed this many rows at a time.
RUNS_AT_ONCE = 2000
# The menu of branches is made from this many of the monthly sums, the latest first.
MENU_BRANCH_ROWS = 5_000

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
# Only a run's latest calls are judged: enough for several subagents to go round in circles at once.
STUCK_JUDGED_CALLS = 400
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

# --- Prices

# The dearest model costs under $1,000 a million tokens. More than this is a slip of the unit.
MAX_PRICE_USD = 5_000
# Fast mode has cost up to six times the standard price.
MAX_PRICE_FACTOR = 20
# The published price list is about 1 MB.
MAX_PRICE_LIST_BYTES = 32 << 20
# `prices update` gives up on a download after this long.
PRICE_LIST_TIMEOUT_S = 60
# Aliases may name aliases. A longer chain is taken for a loop.
MAX_ALIAS_HOPS = 8

# --- The forecast

# "Almost done": three times in four, the run ends within about this time.
ALMOST_DONE_S = 60
# "Time for something else": more often than not, the run takes about this long or longer.
SOMETHING_ELSE_S = 300
# What is shown is looked at again after this many seconds, or this share of the run's time if that is more.
SHOWN_FOR_S = 5
SHOWN_FOR_SHARE = 0.05
# What is shown stays until the forecast is off it by this factor.
SHOWN_SLACK = 1.5
# A run is overdue after this many times the `p90` that it started with, but never sooner than this.
OVERDUE_FACTOR = 3
OVERDUE_AFTER_S = 900
# No forecast goes beyond a day.
MAX_FORECAST_S = 86_400
# Transcripts do not show a wait for permission. A longer silence in an imported run may be one, so
# that run's length says nothing.
SILENCE_S = 600
# A shorter run is a local command or a slip of the finger.
MIN_LEARNT_RUN_S = 2
# Learning from nothing takes a few milliseconds a run, and older runs would hardly change the result.
MAX_LEARNT_RUNS = 300
# With more runs than this dated before the latest one learnt, as after an import, all are learnt again.
MAX_LATE_RUNS = 20
# What is learnt is read by every `status`, so it stays small: the latest this many of each kind of entry.
MAX_REMEMBERED = 1500
MAX_REMEMBERED_SESSIONS = 100
MAX_REMEMBERED_COMMANDS = 500
# A command is judged by its latest this many runs, once it has had the fewest.
COMMAND_RUNS = 8
MIN_COMMAND_RUNS = 2
# A command that has never taken this long is not worth remembering.
SLOW_COMMAND_S = 2
# With fewer finished runs, `eval`'s coverage could be off by more than 15 points.
MIN_EVALUATED_RUNS = 30
# How many of the latest runs `eval` replays unless told, and at most. They are all held in memory.
EVALUATED_RUNS = 5000
MAX_EVALUATED_RUNS = 50_000
# The Insights page replays this many, and again once this share of them is new.
PAGE_EVALUATED_RUNS = 500
EVALUATION_STALE_SHARE = 0.1
# A process keeps the forecasts of this many runs, and what was learnt of this many members.
MAX_FOLLOWED_RUNS = 1000
MAX_FOLLOWED_MEMBERS = 200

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
# No more of an answer is read. A team server's receipt that refuses every line has about 200 KB.
MAX_ANSWER_BYTES = 1 << 20
# Spans in one OTLP request: at about 600 bytes each, well below the 4 MB that receivers commonly take.
MAX_SPANS_PER_REQUEST = 1_000
# A shorter run ends while its user still looks at it.
NOTIFY_FINISHED_AFTER_S = 20.0
# A ping about something older than this would only mislead.
NOTIFY_STALE_MS = 5 * 60_000

# --- The dashboard

# An event stream with nothing to say sends a sign of life this often; pages then also renew their clocks.
STREAM_QUIET_S = 15.0
# How long a browser stays signed in to the local dashboard: the most that Chromium allows a cookie.
SIGNED_IN_S = 400 * 86_400
# Rows in one page of a long table.
PAGE_ROWS = 50
# Rows in a table that shows only the leaders. Its CSV has all.
TOP_ROWS = 12
# Names in a filter's menu. Any other can be typed in the address, or clicked in a table.
MENU_NAMES = 300
# A page number or an offset beyond this is a mistake, and would overflow the store's integers further on.
MAX_OFFSET = 10**9
# The demo leaves, and deletes its data, after this long without an open page.
DEMO_IDLE_S = 15 * 60
# The dearest runs beside the causes of the cost: as many as fit there.
DEAREST_SHOWN = 6
# The sessions on the Now page while no run has just ended.
LATEST_SESSIONS = 6
# A fact that is dated further ahead than this does not stretch a page's period.
MISDATED_MS = 31 * 86_400_000

# --- The team server

# One above the dashboard's, so that both can run on one machine.
TEAM_PORT = 7467
# How long a request waits for a connection before it is answered 503.
DATABASE_WAIT_S = 5
# Connections of one server process. Python's lock lets few threads work at once anyway.
DATABASE_CONNECTIONS = 10
# From this many rows on, COPY is cheaper than a statement for each.
COPY_FROM_ROWS = 4
# PostgreSQL ends a transaction that is silent for this long, which frees its member's lock.
IDLE_TRANSACTION_S = 120

# --- Signing in to a team. A rate is (how many, in how many seconds).

# NIST SP 800-63B asks for length, not for classes of characters. The upper bound only keeps requests small.
MIN_PASSWORD_CHARS = 12
MAX_PASSWORD_CHARS = 256
# RFC 5321's longest address.
MAX_EMAIL_CHARS = 254
# A token's name is a machine's or a pipeline's, shown in a table.
MAX_TOKEN_NAME_CHARS = 80
# Wrong passwords for one address: enough for a bad morning, useless for guessing.
PASSWORD_RATE = (10, 15 * 60)
# Wrong passwords from one network address, which a whole office may share.
ADDRESS_RATE = (200, 15 * 60)
# Each argon2 hash takes 64 MB, so few are worked out at once.
CONCURRENT_HASHES = 2
# How long a browser stays signed in.
TEAM_SIGN_IN_S = 14 * 86400
# An invitation must survive a week's holiday; a reset link is the same thing.
LINK_S = 10 * 86400
# Time to find the browser and sign in, during `login` or at the OpenID Connect provider.
LOGIN_S = 15 * 60
# How often `login` asks whether it has been approved. RFC 8628's default of 5 feels slow at a terminal.
LOGIN_POLL_S = 2
# Logins begun from one network address: an organisation may all join in the same hour.
LOGIN_RATE = (300, 15 * 60)
# Wrong user codes by one member. There are 20**8 codes.
USER_CODE_RATE = (20, 15 * 60)
# How long the OpenID Connect provider may take to answer.
PROVIDER_TIMEOUT_S = 10
# A form holds a few short fields.
MAX_FORM_BYTES = 16 << 10

# --- Uploads to a team

# What the server takes in one request, as sent and after decompression. Beyond either it answers 413.
MAX_UPLOAD_BYTES = 4 << 20
MAX_BATCH_BYTES = 16 << 20
# A batch is one transaction, during which that member's other machines wait.
MAX_BATCH_FACTS = 10_000
MAX_BATCH_RECORDS = 1_000
# The client aims well below those: compressed, this passes nginx's default limit of 1 MB.
UPLOAD_BYTES = 2 << 20
# A session's facts travel in records of this many, so that a batch can always be halved.
RECORD_FACTS = 500
# Keys join two names. A longer text is not ours, and could outgrow PostgreSQL's index entries.
MAX_FIELD_CHARS = 1_000
# No real session or member comes near these. Without them, one client could overflow the whole team's sums.
MAX_SESSION_USD = 1_000_000
MAX_MEMBER_USD = 50_000_000
# Tokens, milliseconds and lines together. The dollars above buy a tenth as many tokens.
MAX_MEMBER_COUNT = 10**15
# Summing a member reads all their rows, so it waits until they can have gained this share of a bound.
UNSUMMED_SHARE = 0.01
# A machine's clock can be wrong by a time zone or a day. A fact from further ahead is refused.
CLOCK_AHEAD_S = 7 * 86400
# Batches with one token. A busy machine sends one a second; a CI token serves many at once.
UPLOAD_RATE = (1_200, 60)
# Batches that one server process works on at once. More would only starve its pages.
CONCURRENT_BATCHES = 3
# Batches that may wait in one process, each holding its body in memory. The next is answered 429.
WAITING_BATCHES = 64
# How long the client waits for an answer, and for a connection.
UPLOAD_TIMEOUT_S = 60
CONNECT_TIMEOUT_S = 10
# A machine with an open shared run says so this often, and counts as silent after missing three turns.
HEARTBEAT_S = 45
SILENT_AFTER_S = 180
# Someone who has sent nothing for longer than a week's holiday has stopped reporting.
STOPPED_AFTER_S = 10 * 86400
# How often the server looks at budgets, retention and what has expired.
UPKEEP_S = 15
# Open pages of the team's dashboard refresh this often.
TEAM_PULSE_S = 5
# Another process takes the upkeep over when its holder has not been heard of for this long.
LEASE_S = 60
# A reporter that is down is offered an alert for this long.
ALERT_RETRY_S = 3 * 86400
# An alert is kept beyond its budget's longest period, so that it is not raised twice.
ALERT_KEPT_S = 62 * 86400
# Runs that ended this recently are still checked against the run budget, at most this many at a time.
ALERT_RUNS = (10 * 60, 5_000)
# Rows of each table on the Team page. The rest is one link away.
TEAM_ROWS = 8
