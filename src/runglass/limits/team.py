# --- The team server's database

# How long a request waits for a connection before it is answered 503.
DATABASE_WAIT_S = 5
# Connections of one server process. Python's lock lets few threads work at once anyway.
DATABASE_CONNECTIONS = 10
# PostgreSQL ends a transaction that is silent for this long, which frees its member's lock.
IDLE_TRANSACTION_S = 120
