-- On a team server. Secrets are stored as digests, so a copy of the database lets nobody in.

CREATE TABLE members (
    id {serial},
    email TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,  -- admin, member, or service: one that only has tokens.
    created_at BIGINT NOT NULL,
    joined_at BIGINT,  -- The first sign-in.
    removed_at BIGINT,
    password TEXT,  -- An argon2 hash.
    subject TEXT UNIQUE,  -- The OpenID Connect issuer and its name for this person.
    derived_by TEXT,  -- The prices and rules that this member's costs were worked out with.
    rejected BIGINT NOT NULL DEFAULT 0  -- How many malformed records their machines have sent.
);

CREATE TABLE tokens (
    id {serial},
    member BIGINT NOT NULL,
    digest TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    sent_at BIGINT,  -- When a batch last came with it.
    revoked_at BIGINT
);
CREATE INDEX tokens_by_member ON tokens (member);

-- What a browser holds: a 'sign-in' cookie, or a single-use 'link' that sets a password.
CREATE TABLE passes (
    digest TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    member BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX passes_by_member ON passes (member, kind);

-- Logins that wait for a member's answer in the browser (RFC 8628).
CREATE TABLE devices (
    digest TEXT PRIMARY KEY,
    user_code TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    polled_at BIGINT NOT NULL DEFAULT 0,
    member BIGINT,  -- Who answered.
    approved BIGINT
);

-- Rate limits are counted here, so that they hold across server processes.
CREATE TABLE rates (name TEXT PRIMARY KEY, ends_at BIGINT NOT NULL, used BIGINT NOT NULL);

-- When a session's machine last spoke of it.
CREATE TABLE heard (session BIGINT PRIMARY KEY, at BIGINT NOT NULL);

-- Each budget alert is raised once, and offered until every reporter has it.
CREATE TABLE alerts (
    key TEXT PRIMARY KEY,
    at BIGINT NOT NULL,
    member BIGINT,  -- Whose run it is about, and in which session.
    session BIGINT,
    event TEXT NOT NULL,  -- As JSON.
    waiting TEXT NOT NULL  -- The reporters that do not have it yet, as a JSON list.
);

-- Which server process does the upkeep, and by which prices and rules.
CREATE TABLE lease (id INTEGER PRIMARY KEY, holder TEXT NOT NULL, stamp TEXT NOT NULL, ends_at BIGINT NOT NULL);

-- On a member's machine: the sessions of which something may have reached a team server.
CREATE TABLE shared (
    server TEXT NOT NULL,
    session_id TEXT NOT NULL,
    project BIGINT NOT NULL,  -- A hash, so that `forget` finds a session that retention took here.
    first_at BIGINT NOT NULL,  -- The times of the first and the last fact that was sent.
    last_at BIGINT NOT NULL,
    caught_up BIGINT NOT NULL DEFAULT 0,  -- Whether the server has what the cursor had passed already.
    PRIMARY KEY (server, session_id)
);
