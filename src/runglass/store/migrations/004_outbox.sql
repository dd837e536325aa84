-- Each destination's place in the log, and how its deliveries have gone.
CREATE TABLE outbox (
    name TEXT PRIMARY KEY,
    kinds TEXT NOT NULL,  -- The kinds of entry that it reads, with spaces between.
    seq BIGINT NOT NULL,  -- The last entry that it is done with.
    delivered BIGINT NOT NULL DEFAULT 0,
    delivered_at BIGINT,
    refused BIGINT NOT NULL DEFAULT 0,
    raw_bytes BIGINT NOT NULL DEFAULT 0,
    raw_dropped BIGINT NOT NULL DEFAULT 0,
    failing INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    error_at BIGINT,
    retry_at BIGINT NOT NULL DEFAULT 0  -- The receiver asked to be left alone until then.
);

-- The config's reporters as they were last seen, so that an edited entry keeps its backlog.
CREATE TABLE reporters (
    id {serial},
    mark TEXT NOT NULL,
    position INTEGER NOT NULL,
    since BIGINT NOT NULL,  -- The earliest time at which it is known to have been in the config.
    absent_at BIGINT NOT NULL,  -- The latest time at which a hook found it absent or disabled.
    removed_at BIGINT
);

CREATE INDEX log_waiting ON log (kind, seq) WHERE kind <> 'facts';
