-- made_on is the machine that made an agent token: 0 for the Tokens page, and null where that wasn't kept.
ALTER TABLE credentials ADD COLUMN made_on BIGINT;

-- A sign-in is collected once its terminal has the token.
ALTER TABLE devices ADD COLUMN approved_at BIGINT;
ALTER TABLE devices ADD COLUMN collected BOOLEAN NOT NULL DEFAULT FALSE;

-- uncommitted says that the files differed from commit_id's. matched_commit is
-- then the first commit that skipped on the pass.
ALTER TABLE results ADD COLUMN uncommitted BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE results ADD COLUMN matched_commit TEXT NOT NULL DEFAULT '';
ALTER TABLE skips ADD COLUMN uncommitted BOOLEAN NOT NULL DEFAULT FALSE;

-- contradicts_parts marks a whole run that failed a part which would have been reused.
ALTER TABLE results ADD COLUMN contradicts_parts BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX results_against_parts ON results (repo_id, id) WHERE contradicts_parts;

-- The time that each person, agent and CI saved. user_id is 0 for CI.
CREATE TABLE runner_activity (
  repo_id BIGINT NOT NULL REFERENCES repositories,
  day BIGINT NOT NULL,
  kind TEXT NOT NULL,
  user_id BIGINT NOT NULL,
  name TEXT NOT NULL,
  skips BIGINT NOT NULL,
  saved_ms BIGINT NOT NULL,
  PRIMARY KEY (repo_id, day, kind, user_id, name)
);
INSERT INTO runner_activity
  SELECT repo_id, skipped_at / 86400000, kind, coalesce(user_id, 0), runner, count(*), sum(saved_ms) FROM skips GROUP BY 1, 2, 3, 4, 5;

-- Forms that were sent lately. outcome is null while one is being handled.
CREATE TABLE sent_forms (
  hash BYTES PRIMARY KEY,
  outcome BYTES,
  expires_at BIGINT NOT NULL
);

-- Names that an organization gave up, and who may take each again.
CREATE TABLE retired_names (
  name TEXT PRIMARY KEY,
  user_id BIGINT NOT NULL REFERENCES users
);

-- Outputs and logs of deleted repositories, until they are gone from the storage too.
CREATE TABLE discarded_objects (
  object TEXT PRIMARY KEY,
  discarded_at BIGINT NOT NULL
);
