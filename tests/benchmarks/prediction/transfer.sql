\set low random(1, 100000)
\set high random(100001, 200000)
BEGIN;
UPDATE account SET balance = balance - 1 WHERE id = :low;
UPDATE account SET balance = balance + 1 WHERE id = :high;
INSERT INTO transfer (source, target, amount) VALUES (:low, :high, 1);
COMMIT;
