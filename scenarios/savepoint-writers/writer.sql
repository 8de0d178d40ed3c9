-- Each client updates only the ids that end in its own digit, and reads everyone's.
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
