\set owner random(0, 4999)
UPDATE account SET balance = balance + 1 WHERE owner = :owner;
