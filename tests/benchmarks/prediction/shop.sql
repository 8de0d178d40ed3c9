CREATE TABLE shops (id int PRIMARY KEY, region int);
INSERT INTO shops SELECT g, g FROM generate_series(1, 20) AS g;
CREATE TABLE items (id int PRIMARY KEY, shop int, code int, price int, stock int);
INSERT INTO items SELECT g, g % 20 + 1, g, g, 0 FROM generate_series(1, 50000) AS g;
CREATE INDEX ON items (code);
CREATE INDEX ON items (price);
CREATE TABLE orders (id bigserial PRIMARY KEY, shop int REFERENCES shops, item int REFERENCES items);

CREATE FUNCTION restock(item int) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    total int;
BEGIN
    UPDATE items SET stock = stock + 1 WHERE id = item RETURNING stock INTO total;
    RETURN total;
EXCEPTION WHEN check_violation THEN
    RETURN 0;
END
$$;
