\set id random(1, 1000000)
SELECT * FROM wide WHERE id = :id;
