"""The collector's process: one loop that takes facts in, beside the dashboard and the outbox."""
