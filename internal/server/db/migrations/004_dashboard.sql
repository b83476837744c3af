-- flaky marks a failure on code that also passed. contradicts is the uid of the
-- earlier pass that a failure calls into doubt.
ALTER TABLE results ADD COLUMN flaky BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE results ADD COLUMN contradicts TEXT NOT NULL DEFAULT '';
CREATE INDEX flaky_results ON results (repo_id, kind, name, id) WHERE flaky;
CREATE INDEX contradicting_results ON results (repo_id, id) WHERE contradicts <> '';

-- Each filter of a check's history is a few stretches of these.
CREATE INDEX results_by_origin ON results (repo_id, kind, passed, name, id);
DROP INDEX skips_by_name;
CREATE INDEX skips_by_origin ON skips (repo_id, kind, name, id);
CREATE INDEX skips_by_pass ON skips (repo_id, pass_uid, id);

ALTER TABLE activity ADD COLUMN wrong_skips BIGINT NOT NULL DEFAULT 0;
ALTER TABLE activity ADD COLUMN contradicted BIGINT NOT NULL DEFAULT 0;
ALTER TABLE activity ADD COLUMN flakes BIGINT NOT NULL DEFAULT 0;
ALTER TABLE activity ADD COLUMN wasted_ms BIGINT NOT NULL DEFAULT 0;
CREATE INDEX activity_by_name ON activity (repo_id, name, day);
CREATE INDEX flaky_activity ON activity (repo_id, day) WHERE flakes > 0;

-- activity, with a repository's checks added together.
CREATE TABLE repository_activity (
  repo_id BIGINT NOT NULL REFERENCES repositories,
  day BIGINT NOT NULL,
  kind TEXT NOT NULL,
  passes BIGINT NOT NULL,
  failures BIGINT NOT NULL,
  run_ms BIGINT NOT NULL,
  skips BIGINT NOT NULL,
  saved_ms BIGINT NOT NULL,
  would_skips BIGINT NOT NULL,
  would_save_ms BIGINT NOT NULL,
  wrong_skips BIGINT NOT NULL,
  contradicted BIGINT NOT NULL,
  flakes BIGINT NOT NULL,
  wasted_ms BIGINT NOT NULL,
  PRIMARY KEY (repo_id, day, kind)
);
INSERT INTO repository_activity
  SELECT repo_id, day, kind, sum(passes), sum(failures), sum(run_ms), sum(skips), sum(saved_ms), sum(would_skips), sum(would_save_ms), 0, 0, 0, 0
  FROM activity GROUP BY repo_id, day, kind;
