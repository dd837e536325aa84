# --- The dashboard

# An event stream with nothing to say sends a sign of life this often; pages then also renew their clocks.
STREAM_QUIET_S = 15.0
# How long a browser stays signed in to the local dashboard: the most that Chromium allows a cookie.
SIGNED_IN_S = 400 * 86_400
