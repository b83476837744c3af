-- series is set for a result that has parts, and is the same for every version
-- of the code. reuses_parts says that its body lists sources. parts_withdrawn
-- marks a failure whose passed parts no longer count.
ALTER TABLE results ADD COLUMN series BYTES;
ALTER TABLE results ADD COLUMN reuses_parts BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE results ADD COLUMN parts_withdrawn BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX results_by_series ON results (repo_id, series, id) WHERE series IS NOT NULL;

-- For what a person's passes have saved others.
CREATE INDEX results_by_user ON results (repo_id, user_id, received_at) WHERE passed;
