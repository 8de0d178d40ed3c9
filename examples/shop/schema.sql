CREATE TABLE items (id int PRIMARY KEY, stock int NOT NULL);
CREATE TABLE orders (id bigserial PRIMARY KEY, item_id int NOT NULL REFERENCES items);
INSERT INTO items SELECT n, 1000000 FROM generate_series(1, 10000) AS n;
