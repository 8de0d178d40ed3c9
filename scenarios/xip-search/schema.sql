CREATE TABLE items (id integer PRIMARY KEY, val integer NOT NULL);
INSERT INTO items SELECT g, 0 FROM generate_series(1, 4200) AS g;
