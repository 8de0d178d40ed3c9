\set id random(1, 200000)
BEGIN;
SELECT balance FROM account WHERE id = :id \gset
UPDATE account SET balance = :balance + 5 WHERE id = :id;
INSERT INTO transfer (source, target, amount) VALUES (0, :id, 5);
COMMIT;
