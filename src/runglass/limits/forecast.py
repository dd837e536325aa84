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

# "Almost done": three times in four, the run ends within this time.
ALMOST_DONE_S = 60
# "Time for something else": more often than not, the run takes longer than this.
SOMETHING_ELSE_S = 300
