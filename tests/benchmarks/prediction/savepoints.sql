\set aid random(1, 100000)
\set other random(1, 100000)
BEGIN;
SAVEPOINT s;
UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :aid;
RELEASE s;
SELECT max(abalance) FROM pgbench_accounts WHERE aid BETWEEN :other AND :other + 20;
COMMIT;
