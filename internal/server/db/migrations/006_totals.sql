-- Coarser totals, so that a page needn't add up each day of each repository or
-- check. week is day / 7.
CREATE TABLE org_activity (
  org_id BIGINT NOT NULL REFERENCES orgs,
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
  PRIMARY KEY (org_id, day, kind)
);
INSERT INTO org_activity
  SELECT org_id, day, kind, sum(passes), sum(failures), sum(run_ms), sum(skips), sum(saved_ms), sum(would_skips),
    sum(would_save_ms), sum(wrong_skips), sum(contradicted), sum(flakes), sum(wasted_ms)
  FROM repository_activity JOIN repositories ON id = repo_id GROUP BY 1, 2, 3;

CREATE TABLE repository_weeks (
  repo_id BIGINT NOT NULL REFERENCES repositories,
  week BIGINT NOT NULL,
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
  PRIMARY KEY (repo_id, week)
);
INSERT INTO repository_weeks
  SELECT repo_id, day / 7, sum(passes), sum(failures), sum(run_ms), sum(skips), sum(saved_ms), sum(would_skips),
    sum(would_save_ms), sum(wrong_skips), sum(contradicted), sum(flakes), sum(wasted_ms)
  FROM repository_activity GROUP BY 1, 2;

CREATE TABLE check_weeks (
  repo_id BIGINT NOT NULL REFERENCES repositories,
  week BIGINT NOT NULL,
  name TEXT NOT NULL,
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
  PRIMARY KEY (repo_id, week, name)
);
INSERT INTO check_weeks
  SELECT repo_id, day / 7, name, sum(passes), sum(failures), sum(run_ms), sum(skips), sum(saved_ms), sum(would_skips),
    sum(would_save_ms), sum(wrong_skips), sum(contradicted), sum(flakes), sum(wasted_ms)
  FROM activity GROUP BY 1, 2, 3;

-- For changing a repository's default branch, during which nothing can be recorded.
CREATE INDEX results_on_default_branch ON results (repo_id) WHERE on_default_branch;
