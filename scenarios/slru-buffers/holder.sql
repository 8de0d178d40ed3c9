BEGIN;
\repeat 65
SAVEPOINT s;
\endrepeat
INSERT INTO notes VALUES (1);
\sleep 3600 s
ROLLBACK;
