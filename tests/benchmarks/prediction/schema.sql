CREATE TABLE t (id int PRIMARY KEY, v int NOT NULL);
CREATE TABLE log (v int);
INSERT INTO t SELECT g, 0 FROM generate_series(1, 20000) AS g;
