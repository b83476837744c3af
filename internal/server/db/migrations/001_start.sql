-- One schema for SQLite and PostgreSQL. SERIAL_ID and BYTES are replaced with
-- each one's types. Times are Unix milliseconds. A table comes after those it
-- refers to, since backups are copied in this order.

CREATE TABLE users (
  id SERIAL_ID,
  email TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  password_hash TEXT NOT NULL, -- empty for someone who signs in by OpenID Connect alone
  oidc_subject TEXT UNIQUE,    -- the issuer, a space and the subject
  created_at BIGINT NOT NULL
);

CREATE TABLE sessions (
  hash BYTES PRIMARY KEY,
  user_id BIGINT NOT NULL REFERENCES users,
  expires_at BIGINT NOT NULL
);

CREATE TABLE orgs (
  id SERIAL_ID,
  name TEXT NOT NULL UNIQUE,
  monthly_limit BIGINT,
  created_at BIGINT NOT NULL
);

CREATE TABLE members (
  org_id BIGINT NOT NULL REFERENCES orgs,
  user_id BIGINT NOT NULL REFERENCES users,
  role TEXT NOT NULL,
  PRIMARY KEY (org_id, user_id)
);
CREATE INDEX members_by_user ON members (user_id);

CREATE TABLE invitations (
  id SERIAL_ID,
  hash BYTES NOT NULL UNIQUE,
  org_id BIGINT REFERENCES orgs, -- null in the link that makes the first account
  role TEXT NOT NULL,
  note TEXT NOT NULL,
  created_by BIGINT REFERENCES users,
  expires_at BIGINT NOT NULL
);

CREATE TABLE repositories (
  id SERIAL_ID,
  org_id BIGINT NOT NULL REFERENCES orgs,
  name TEXT NOT NULL,
  policy TEXT NOT NULL DEFAULT '{}', -- an api.Policy
  ci_issuer TEXT NOT NULL DEFAULT '',
  ci_id TEXT NOT NULL DEFAULT '',
  default_branch TEXT NOT NULL DEFAULT '',
  UNIQUE (org_id, name)
);
CREATE UNIQUE INDEX repositories_by_ci ON repositories (org_id, ci_issuer, ci_id) WHERE ci_issuer <> '';

-- Sign-ins from a terminal that wait for approval.
CREATE TABLE devices (
  hash BYTES PRIMARY KEY,
  user_code TEXT NOT NULL UNIQUE,
  public_key BYTES NOT NULL,
  machine TEXT NOT NULL,
  org TEXT NOT NULL,
  address TEXT NOT NULL,
  approved_by BIGINT REFERENCES users,
  expires_at BIGINT NOT NULL
);

-- People's machines, agent tokens and CI jobs' tokens.
CREATE TABLE credentials (
  id SERIAL_ID,
  hash BYTES NOT NULL UNIQUE,
  kind TEXT NOT NULL, -- person, agent or ci
  name TEXT NOT NULL,
  public_key BYTES NOT NULL,
  user_id BIGINT REFERENCES users,        -- null for CI
  org_id BIGINT REFERENCES orgs,          -- null for a person
  repo_id BIGINT REFERENCES repositories, -- null for all repositories
  read_only BOOLEAN NOT NULL,
  job TEXT NOT NULL, -- for CI, what its ID token said
  state TEXT NOT NULL DEFAULT 'active', -- or signed out, or revoked
  created_at BIGINT NOT NULL,
  expires_at BIGINT NOT NULL,
  recorded_at BIGINT
);
CREATE INDEX credentials_by_user ON credentials (user_id);
CREATE INDEX credentials_by_org ON credentials (org_id, kind);

-- A machine works in all of its person's organizations, but for those that revoked it.
CREATE TABLE barred_machines (
  org_id BIGINT NOT NULL REFERENCES orgs,
  credential_id BIGINT NOT NULL REFERENCES credentials,
  PRIMARY KEY (org_id, credential_id)
);

CREATE TABLE nonces (
  hash BYTES PRIMARY KEY,
  expires_at BIGINT NOT NULL
);

-- id is the order of arrival. body is the check.Result that lookups return.
CREATE TABLE results (
  id SERIAL_ID,
  repo_id BIGINT NOT NULL REFERENCES repositories,
  uid TEXT NOT NULL,
  check_key BYTES NOT NULL,
  name TEXT NOT NULL,
  passed BOOLEAN NOT NULL,
  kind TEXT NOT NULL,
  user_id BIGINT,
  credential_id BIGINT NOT NULL,
  on_default_branch BOOLEAN NOT NULL,
  standing TEXT NOT NULL, -- counts, withdrawn or overtaken
  received_at BIGINT NOT NULL,
  duration_ms BIGINT NOT NULL,
  would_skip TEXT NOT NULL,
  command TEXT NOT NULL,
  commit_id TEXT NOT NULL,
  run_url TEXT NOT NULL,
  body TEXT NOT NULL,
  UNIQUE (repo_id, uid)
);
CREATE INDEX results_by_key ON results (repo_id, check_key, id);
CREATE INDEX results_by_repository ON results (repo_id, id);
CREATE INDEX results_by_name ON results (repo_id, name, id);
CREATE INDEX results_by_credential ON results (credential_id);
CREATE INDEX results_by_age ON results (received_at);

CREATE TABLE skips (
  id SERIAL_ID,
  repo_id BIGINT NOT NULL REFERENCES repositories,
  uid TEXT NOT NULL,
  check_key BYTES NOT NULL,
  name TEXT NOT NULL,
  pass_uid TEXT NOT NULL,
  kind TEXT NOT NULL,
  runner TEXT NOT NULL,
  user_id BIGINT,
  skipped_at BIGINT NOT NULL,
  saved_ms BIGINT NOT NULL,
  commit_id TEXT NOT NULL,
  run_url TEXT NOT NULL,
  UNIQUE (repo_id, uid)
);
CREATE INDEX skips_by_name ON skips (repo_id, name, id);
CREATE INDEX skips_by_age ON skips (skipped_at);

-- Totals by day, kept with each write so that no page has to add up results.
-- They outlive retention. day counts UTC days since 1970.
CREATE TABLE activity (
  repo_id BIGINT NOT NULL REFERENCES repositories,
  day BIGINT NOT NULL,
  name TEXT NOT NULL,
  kind TEXT NOT NULL,
  passes BIGINT NOT NULL,
  failures BIGINT NOT NULL,
  run_ms BIGINT NOT NULL,
  skips BIGINT NOT NULL,
  saved_ms BIGINT NOT NULL,
  would_skips BIGINT NOT NULL,
  would_save_ms BIGINT NOT NULL,
  PRIMARY KEY (repo_id, day, name, kind)
);

CREATE TABLE monthly_usage (
  org_id BIGINT NOT NULL REFERENCES orgs,
  month TEXT NOT NULL, -- such as 2027-01, in UTC
  results BIGINT NOT NULL,
  PRIMARY KEY (org_id, month)
);

CREATE TABLE audit (
  id SERIAL_ID,
  org_id BIGINT NOT NULL REFERENCES orgs,
  at BIGINT NOT NULL,
  actor TEXT NOT NULL,
  action TEXT NOT NULL,
  detail TEXT NOT NULL
);
CREATE INDEX audit_by_org ON audit (org_id, id);
