\set id random(1, 100000)
BEGIN;
SELECT token FROM session WHERE id = :id FOR UPDATE;
SAVEPOINT renew;
UPDATE session SET token = token + 1 WHERE id = :id;
COMMIT;
