\set item random_zipfian(1, 10000, 1.1)
BEGIN;
INSERT INTO orders (item_id) VALUES (:item);
UPDATE items SET stock = stock - 1 WHERE id = :item;
COMMIT;
