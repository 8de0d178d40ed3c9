-- Clients that start together would also drop all their tables together.
\if :first_pass
\set first_pass 0
\set head_start :client_id * :tables / 2
\sleep :head_start ms
\endif
BEGIN;
\set n 0
\repeat :tables
\set n :n + 1
CREATE TEMP TABLE scratch_:n (a integer) ON COMMIT DROP;
\sleep 4 ms
\endrepeat
COMMIT;
