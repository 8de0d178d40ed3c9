\set id random(0, 99980)
SELECT sum(val) FROM items WHERE id BETWEEN :id AND :id + 19;
