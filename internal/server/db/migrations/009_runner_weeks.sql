-- Coarser totals, so that a page needn't add up each day of each person in each repository. week is day / 7.
CREATE TABLE runner_weeks (
  org_id BIGINT NOT NULL REFERENCES orgs,
  week BIGINT NOT NULL,
  kind TEXT NOT NULL,
  user_id BIGINT NOT NULL,
  name TEXT NOT NULL,
  skips BIGINT NOT NULL,
  saved_ms BIGINT NOT NULL,
  PRIMARY KEY (org_id, week, kind, user_id, name)
);
INSERT INTO runner_weeks
  SELECT org_id, day / 7, kind, user_id, a.name, sum(skips), sum(saved_ms)
  FROM runner_activity a JOIN repositories r ON r.id = repo_id GROUP BY 1, 2, 3, 4, 5;
