\set id random(1, 100000)
BEGIN;
SAVEPOINT s;
UPDATE session SET token = token + 1 WHERE id = :id;
RELEASE s;
COMMIT;
