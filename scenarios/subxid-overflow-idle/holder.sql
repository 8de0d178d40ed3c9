BEGIN;
\repeat :nsubx
SAVEPOINT s;
\endrepeat
UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid > 0;
\sleep 3600 s
ROLLBACK;
