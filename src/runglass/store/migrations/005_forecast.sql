-- What the forecast has learnt of a member, and how well it has done. Both are derived from their runs.
CREATE TABLE forecasts (
    member BIGINT NOT NULL,
    kind TEXT NOT NULL,  -- 'learnt' or 'evaluation'.
    stamp TEXT NOT NULL,  -- What it was made from.
    body {blob} NOT NULL,
    PRIMARY KEY (member, kind)
);
