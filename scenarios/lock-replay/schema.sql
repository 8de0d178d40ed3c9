CREATE TABLE counter (id integer PRIMARY KEY, hits bigint NOT NULL);
INSERT INTO counter VALUES (1, 0);
