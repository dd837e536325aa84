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
# No real session comes near this. Without it, one faulty client could overflow the whole team's sums.
MAX_SESSION_USD = 1_000_000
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
# Sessions are deleted this often by retention, which counts in days.
TEAM_RETENTION_EVERY_S = 3600
# Rows of each table on the Team page. The rest is one link away.
TEAM_ROWS = 8
