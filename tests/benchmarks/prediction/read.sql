\set id random(1, 20000 - :rows + 1)
SELECT sum(v) FROM t WHERE id BETWEEN :id AND :id + :rows - 1;
