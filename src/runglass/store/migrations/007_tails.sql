-- For processes that keep a session's facts in memory (`ledger/tail.py`). A stamp is a random number, which
-- all of a session's entries get anew when one of them is rewritten.
ALTER TABLE log ADD COLUMN stamp BIGINT NOT NULL DEFAULT 0;
CREATE INDEX log_in_order ON log (session, seq) WHERE kind = 'facts';
