-- Readings of subscriptions' official limits. Only the latest window's are kept.
CREATE TABLE plan_limits (
    member BIGINT NOT NULL,
    agent TEXT NOT NULL,
    window_minutes BIGINT NOT NULL,
    at BIGINT NOT NULL,
    used_percent DOUBLE PRECISION NOT NULL,
    resets_at BIGINT,
    PRIMARY KEY (member, agent, window_minutes, at)
) {clustered};

-- What reporters have been told of each run, session, budget and limit, so that they are told once.
CREATE TABLE announced (
    key TEXT PRIMARY KEY,
    session BIGINT,
    pending INTEGER NOT NULL,  -- Whether more can follow without a new fact: see `store/announced.py`.
    at BIGINT NOT NULL,
    body {blob} NOT NULL
);
CREATE INDEX announced_pending ON announced (session) WHERE pending > 0;
