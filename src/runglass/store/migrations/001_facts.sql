CREATE TABLE sessions (
    id {serial},
    member BIGINT NOT NULL,
    agent TEXT NOT NULL,
    session_id TEXT NOT NULL,
    project TEXT,
    parent TEXT,
    title TEXT,
    first_at BIGINT NOT NULL,
    total_at BIGINT,  -- The time of its latest `Total`.
    body {blob} NOT NULL,  -- The merged `Session` fact.
    UNIQUE (member, session_id, agent)
);
CREATE INDEX sessions_by_parent ON sessions (member, parent) WHERE parent IS NOT NULL;

-- The one durable, ordered log. Entries of the kind 'facts' are the store's truth: all else is derived
-- from them. Entries of other kinds wait here for the outbox, and go once they are delivered.
CREATE TABLE log (
    seq {serial},
    kind TEXT NOT NULL,
    session BIGINT,
    last_at BIGINT NOT NULL,  -- No fact in it, nor one that it replaces, is later.
    body {blob} NOT NULL
);
CREATE INDEX log_by_session ON log (session, kind, last_at);

-- Which session a fact belongs to, by a hash of its key: forks and resumed sessions copy facts.
CREATE TABLE claims (
    member BIGINT NOT NULL,
    key BIGINT NOT NULL,
    session BIGINT NOT NULL,  -- 0 once the fact is forgotten, so that no copy brings it back.
    at BIGINT NOT NULL,
    horizon BIGINT NOT NULL,
    PRIMARY KEY (member, key)
) {clustered};

-- How far each transcript has been read, by a hash of its path.
CREATE TABLE transcripts (
    path BIGINT PRIMARY KEY,
    stamp BIGINT NOT NULL,  -- A hash of its size, inode and times.
    position BIGINT NOT NULL,
    fingerprint BIGINT NOT NULL,  -- A hash of the bytes at its start and before `position`.
    bad_lines BIGINT NOT NULL,
    state {blob} NOT NULL
);

-- What the user had forgotten, or paused: facts that match are refused, however they arrive.
CREATE TABLE refusals (
    member BIGINT NOT NULL,
    subject BIGINT NOT NULL,  -- A hash of a session's id or of a project, or 0 for everything.
    since BIGINT NOT NULL,
    until BIGINT NOT NULL,
    prompts_only INTEGER NOT NULL
);
CREATE INDEX refusals_by_subject ON refusals (member, subject);

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- Everything that was dropped, by reason, for `doctor`.
CREATE TABLE counters (name TEXT PRIMARY KEY, value BIGINT NOT NULL);
