-- Rolling back the last savepoint completes an xid, which puts all the others inside every snapshot.
BEGIN;
\repeat :nsubx - 1
SAVEPOINT s;
\endrepeat
UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid > 0;
SAVEPOINT last;
UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = 12345;
ROLLBACK TO SAVEPOINT last;
\sleep 3600 s
ROLLBACK;
