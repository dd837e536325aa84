"""Schema, migrations, writes and queries. All SQL is here, and runs on SQLite and PostgreSQL."""
