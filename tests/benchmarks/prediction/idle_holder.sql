BEGIN;
\repeat 70
SAVEPOINT s;
\endrepeat
INSERT INTO log VALUES (0);
\sleep 2000 s
ROLLBACK;
