\set shop random(1, 20)
\set item random(1, 50000)
BEGIN;
INSERT INTO orders (shop, item) VALUES (:shop, :item);
SELECT price FROM items WHERE id = :item;
COMMIT;
