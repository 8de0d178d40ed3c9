\set warehouse random(1, 4)
\set customer random(1, 1000)
\set pause random(10, 30)
BEGIN;
INSERT INTO orders (warehouse_id, customer_id) VALUES (:warehouse, :customer);
\sleep :pause ms
COMMIT;
