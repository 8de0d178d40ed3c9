BEGIN;
\set n 0
\repeat :tables
\set n :n + 1
CREATE TEMP TABLE scratch_:n (a integer) ON COMMIT DROP;
\sleep 4 ms
\endrepeat
COMMIT;
