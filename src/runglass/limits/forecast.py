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
