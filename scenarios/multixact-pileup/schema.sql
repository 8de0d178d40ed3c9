CREATE TABLE warehouses (id integer PRIMARY KEY, stock integer NOT NULL);
CREATE TABLE customers (id integer PRIMARY KEY, credit integer NOT NULL);
CREATE TABLE orders (
    id           bigserial PRIMARY KEY,
    warehouse_id integer NOT NULL REFERENCES warehouses (id),
    customer_id  integer NOT NULL REFERENCES customers (id)
);
INSERT INTO warehouses SELECT g, 0 FROM generate_series(1, 4) AS g;
INSERT INTO customers SELECT g, 0 FROM generate_series(1, 1000) AS g;
