-- One row, whose n grows with every change that could alter what a token may do.
CREATE TABLE epoch (
  one BIGINT PRIMARY KEY,
  n BIGINT NOT NULL
);
