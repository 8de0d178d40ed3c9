-- Each client updates only the ids that end in its own digit, and reads everyone's.
-- Over a real run of minutes the clients drift out of step; in a short one they have to start so.
\if :first_pass
\set first_pass 0
\set head_start :client_id * :steps * 40
\sleep :head_start us
\endif
BEGIN;
PREPARE count_rows(integer) AS SELECT count(*) FROM contend WHERE id BETWEEN $1 + 1 AND $1 + 101;
PREPARE bump_rows(integer) AS UPDATE contend SET val = val + 1 WHERE id IN ($1, $1 + 10, $1 + 20, $1 + 30);
\set step 0
\repeat :steps
\set step :step + 1
\set k 10 * random(1, 990) + :client_id
\if :step <= :savepoints
SAVEPOINT step;
\else
SELECT 1;
\endif
EXECUTE count_rows(:k);
EXECUTE bump_rows(:k);
\endrepeat
DEALLOCATE ALL;
COMMIT;
