-- Everything here is derived from the log. A name that is not known is '', so that it can be in a key.
--
-- Each detail table has rows of one session. A row sums facts of one run within one quarter of an hour,
-- and `at` is the time of its first fact. Each `_rollup` table sums a detail table over spans of `span`
-- days of UTC that start at `at`. See `store/rollups.py`.

CREATE TABLE spend (
    at BIGINT NOT NULL,
    session BIGINT NOT NULL,
    n INTEGER NOT NULL,  -- Tells rows of one time apart.
    member BIGINT NOT NULL,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    branch TEXT NOT NULL,
    model TEXT NOT NULL,
    subagent TEXT NOT NULL,  -- Its type; '' for the main thread.
    run TEXT NOT NULL,
    last_at BIGINT NOT NULL,
    requests BIGINT NOT NULL,
    input BIGINT NOT NULL,
    output BIGINT NOT NULL,
    cache_read BIGINT NOT NULL,
    cache_write_5m BIGINT NOT NULL,
    cache_write_1h BIGINT NOT NULL,
    cost BIGINT NOT NULL,
    unpriced BIGINT NOT NULL,
    partial BIGINT NOT NULL,
    side_tokens BIGINT NOT NULL,
    side_cost BIGINT NOT NULL,
    subagent_cost BIGINT NOT NULL,
    compaction_cost BIGINT NOT NULL,
    misses BIGINT NOT NULL,
    miss_cost BIGINT NOT NULL,
    growth_cost BIGINT NOT NULL,
    PRIMARY KEY (at, session, n)
) {clustered};
-- With these columns, and those of `runs_by_session`, sessions are filtered without reading a row.
CREATE INDEX spend_by_session ON spend (session, at, model, branch);

CREATE TABLE spend_rollup (
    span INTEGER NOT NULL,
    at BIGINT NOT NULL,
    member BIGINT NOT NULL,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    branch TEXT NOT NULL,
    model TEXT NOT NULL,
    subagent TEXT NOT NULL,
    requests BIGINT NOT NULL,
    input BIGINT NOT NULL,
    output BIGINT NOT NULL,
    cache_read BIGINT NOT NULL,
    cache_write_5m BIGINT NOT NULL,
    cache_write_1h BIGINT NOT NULL,
    cost BIGINT NOT NULL,
    unpriced BIGINT NOT NULL,
    partial BIGINT NOT NULL,
    side_tokens BIGINT NOT NULL,
    side_cost BIGINT NOT NULL,
    subagent_cost BIGINT NOT NULL,
    compaction_cost BIGINT NOT NULL,
    misses BIGINT NOT NULL,
    miss_cost BIGINT NOT NULL,
    growth_cost BIGINT NOT NULL,
    PRIMARY KEY (span, at, member, project, agent, branch, model, subagent)
) {clustered};
CREATE INDEX spend_emptied ON spend_rollup (member) WHERE requests = 0;

CREATE TABLE runs (
    at BIGINT NOT NULL,  -- When it started.
    session BIGINT NOT NULL,
    n INTEGER NOT NULL,
    member BIGINT NOT NULL,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    branch TEXT NOT NULL,
    model TEXT NOT NULL,
    category TEXT NOT NULL,
    state TEXT NOT NULL,
    id TEXT NOT NULL,
    ended_at BIGINT,
    last_at BIGINT NOT NULL,
    runs BIGINT NOT NULL,  -- Always 1: what the rollup counts.
    active_ms BIGINT NOT NULL,
    waiting_ms BIGINT NOT NULL,
    requests BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    cost BIGINT NOT NULL,
    unpriced BIGINT NOT NULL,
    partial BIGINT NOT NULL,
    uncounted BIGINT NOT NULL,  -- 1 if it did work for which its agent reported no tokens.
    restart {blob},  -- The `Thread` before it, if the session can be derived again from `at` on.
    body {blob} NOT NULL,  -- The `Run`.
    prompt TEXT NOT NULL,  -- Case-folded for search, where prompts are kept.
    PRIMARY KEY (session, at, n)
);
CREATE INDEX runs_by_time ON runs (at, cost, member, project, agent, branch, model);
CREATE INDEX runs_by_session ON runs (session, at, model, branch);
CREATE INDEX runs_by_end ON runs (member, ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX runs_open ON runs (last_at) WHERE ended_at IS NULL;

CREATE TABLE runs_rollup (
    span INTEGER NOT NULL,
    at BIGINT NOT NULL,
    member BIGINT NOT NULL,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    branch TEXT NOT NULL,
    model TEXT NOT NULL,
    category TEXT NOT NULL,
    state TEXT NOT NULL,
    runs BIGINT NOT NULL,
    active_ms BIGINT NOT NULL,
    waiting_ms BIGINT NOT NULL,
    requests BIGINT NOT NULL,
    cost BIGINT NOT NULL,
    unpriced BIGINT NOT NULL,
    partial BIGINT NOT NULL,
    uncounted BIGINT NOT NULL,
    PRIMARY KEY (span, at, member, project, agent, branch, model, category, state)
) {clustered};
CREATE INDEX runs_emptied ON runs_rollup (member) WHERE runs = 0;
CREATE INDEX runs_without_requests ON runs_rollup (span, member) WHERE requests = 0;
CREATE INDEX runs_uncounted ON runs (at) WHERE uncounted = 1;

CREATE TABLE tools (
    at BIGINT NOT NULL,
    session BIGINT NOT NULL,
    n INTEGER NOT NULL,
    member BIGINT NOT NULL,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    branch TEXT NOT NULL,
    model TEXT NOT NULL,
    name TEXT NOT NULL,
    command_class TEXT NOT NULL,
    calls BIGINT NOT NULL,
    failures BIGINT NOT NULL,
    timed BIGINT NOT NULL,  -- The calls whose duration is known.
    duration_ms BIGINT NOT NULL,
    PRIMARY KEY (at, session, n)
) {clustered};
CREATE INDEX tools_by_session ON tools (session, at);

CREATE TABLE tools_rollup (
    span INTEGER NOT NULL,
    at BIGINT NOT NULL,
    member BIGINT NOT NULL,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    branch TEXT NOT NULL,
    model TEXT NOT NULL,
    name TEXT NOT NULL,
    command_class TEXT NOT NULL,
    calls BIGINT NOT NULL,
    failures BIGINT NOT NULL,
    timed BIGINT NOT NULL,
    duration_ms BIGINT NOT NULL,
    PRIMARY KEY (span, at, member, project, agent, branch, model, name, command_class)
) {clustered};
CREATE INDEX tools_emptied ON tools_rollup (member) WHERE calls = 0;

CREATE TABLE files (
    at BIGINT NOT NULL,
    session BIGINT NOT NULL,
    n INTEGER NOT NULL,
    member BIGINT NOT NULL,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    branch TEXT NOT NULL,
    model TEXT NOT NULL,
    path TEXT NOT NULL,
    uses BIGINT NOT NULL,
    edits BIGINT NOT NULL,
    added BIGINT NOT NULL,
    removed BIGINT NOT NULL,
    PRIMARY KEY (at, session, n)
) {clustered};
CREATE INDEX files_by_session ON files (session, at);

CREATE TABLE files_rollup (
    span INTEGER NOT NULL,
    at BIGINT NOT NULL,
    member BIGINT NOT NULL,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    branch TEXT NOT NULL,
    model TEXT NOT NULL,
    path TEXT NOT NULL,
    uses BIGINT NOT NULL,
    edits BIGINT NOT NULL,
    added BIGINT NOT NULL,
    removed BIGINT NOT NULL,
    PRIMARY KEY (span, at, member, project, agent, branch, model, path)
) {clustered};
CREATE INDEX files_emptied ON files_rollup (member) WHERE uses = 0;

-- Waits for the user that have ended, dated by their start. They are too few to need a rollup.
CREATE TABLE waits (
    at BIGINT NOT NULL,
    session BIGINT NOT NULL,
    n INTEGER NOT NULL,
    member BIGINT NOT NULL,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    branch TEXT NOT NULL,
    model TEXT NOT NULL,
    reason TEXT NOT NULL,
    waits BIGINT NOT NULL,
    waiting_ms BIGINT NOT NULL,
    PRIMARY KEY (at, session, n)
) {clustered};
CREATE INDEX waits_by_session ON waits (session, at);

-- One row for each session that has a run, a request or a tool call.
CREATE TABLE summaries (
    session BIGINT PRIMARY KEY,
    member BIGINT NOT NULL,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    at BIGINT NOT NULL,
    last_at BIGINT NOT NULL,
    runs BIGINT NOT NULL,
    active_ms BIGINT NOT NULL,
    waiting_ms BIGINT NOT NULL,
    tool_calls BIGINT NOT NULL,
    tool_failures BIGINT NOT NULL,
    uncounted BIGINT NOT NULL,
    requests BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    cost BIGINT NOT NULL,
    unpriced BIGINT NOT NULL,
    partial BIGINT NOT NULL,
    title TEXT NOT NULL,  -- Case-folded for search.
    subagents {blob} NOT NULL  -- The type of each: one can go on working after a restart point.
);
CREATE INDEX summaries_by_end ON summaries (last_at);
