CREATE TABLE items (id integer PRIMARY KEY, val integer NOT NULL) WITH (fillfactor = 50);
CREATE TABLE notes (n integer);
INSERT INTO items SELECT g, 0 FROM generate_series(0, 99999) AS g;
