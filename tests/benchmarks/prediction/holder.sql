BEGIN;
\repeat :nsubx - 1
SAVEPOINT s;
\endrepeat
UPDATE t SET v = v + 1;
SAVEPOINT last;
UPDATE t SET v = v + 1 WHERE id = 1;
ROLLBACK TO SAVEPOINT last;
\sleep 2000 s
ROLLBACK;
