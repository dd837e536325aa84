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
# A search of prompts looks for at most this many words, each of which costs a pass.
MAX_SEARCH_WORDS = 10
# `forget` names this many projects or transcripts one by one, and counts more.
NAMED_COPIES = 5
# A list without a limit is read and printed this many rows at a time.
RUNS_AT_ONCE = 2000
# The menu of branches is made from this many of the monthly sums, the latest first.
MENU_BRANCH_ROWS = 5_000
