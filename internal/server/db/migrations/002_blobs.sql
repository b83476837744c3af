-- Outputs and logs. A row is added before its object is written and deleted
-- after it, so no object is ever without one. Only a row that is whole is served.
CREATE TABLE blobs (
  object TEXT PRIMARY KEY,
  repo_id BIGINT NOT NULL REFERENCES repositories,
  kind TEXT NOT NULL, -- outputs or logs
  hash BYTES NOT NULL,
  size BIGINT NOT NULL,
  whole BOOLEAN NOT NULL,
  used_at BIGINT NOT NULL -- when it was last sent, or named by a result
);
CREATE INDEX blobs_by_hash ON blobs (repo_id, hash);
CREATE INDEX blobs_by_age ON blobs (whole, used_at);
