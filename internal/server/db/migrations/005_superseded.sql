-- superseded marks a result that newer ones of its key speak for. Only pages
-- show it, so neither a lookup nor a record costs more as a key's results grow.
ALTER TABLE results ADD COLUMN superseded BOOLEAN NOT NULL DEFAULT FALSE;
DROP INDEX results_by_key;
CREATE INDEX results_by_key ON results (repo_id, check_key, id) WHERE NOT superseded;
