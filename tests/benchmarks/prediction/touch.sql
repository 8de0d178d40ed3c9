\set id random(1, 200000)
\set at random(1, 1000000000)
UPDATE account SET touched = :at WHERE id = :id;
