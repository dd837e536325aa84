-- Tool calls' and waits' milliseconds and files' lines, added up. A team's server bounds it: `team/bounds.py`.
ALTER TABLE summaries ADD COLUMN bulk BIGINT NOT NULL DEFAULT 0;
