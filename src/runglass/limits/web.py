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
