CREATE TABLE parents (id int PRIMARY KEY, children int NOT NULL DEFAULT 0) WITH (fillfactor = 50);
CREATE TABLE strict_children (id int PRIMARY KEY, parent int REFERENCES parents);
CREATE TABLE cascading (id int PRIMARY KEY, parent int REFERENCES parents ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE orphans (id int PRIMARY KEY, parent int REFERENCES parents ON DELETE SET NULL);
CREATE TABLE patient (id int PRIMARY KEY, parent int REFERENCES parents DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE items (id int PRIMARY KEY, price int, version int DEFAULT 0,
                    doubled int GENERATED ALWAYS AS (price * 2) STORED);
CREATE TABLE audit (op text, level text, id int);
INSERT INTO parents SELECT g FROM generate_series(1, 20) g;
INSERT INTO items (id, price) SELECT g, 10 FROM generate_series(1, 10) g;
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW.price < 0 THEN RETURN NULL; END IF;
  NEW.version := OLD.version + 1;
  RETURN NEW;
END $$;
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO audit VALUES (TG_OP, TG_LEVEL, coalesce(NEW.id, OLD.id));
  RETURN NULL;
EXCEPTION WHEN OTHERS THEN RETURN NULL;
END $$;
CREATE TRIGGER stamp BEFORE UPDATE OF price ON items FOR EACH ROW EXECUTE FUNCTION stamp();
CREATE TRIGGER note_rows AFTER INSERT OR DELETE ON items FOR EACH ROW EXECUTE FUNCTION note();
CREATE TRIGGER note_rise AFTER UPDATE ON items FOR EACH ROW WHEN (NEW.price > OLD.price) EXECUTE FUNCTION note();
CREATE TRIGGER note_statement AFTER DELETE ON items EXECUTE FUNCTION note();
-- transcript
SELECT doubled FROM items WHERE id = 1;
--> 1 [20]
UPDATE items SET price = 20 WHERE id <= 3 RETURNING version, doubled;
--> 3 [1|40] xids=4
UPDATE items SET price = 5 WHERE id = 1 RETURNING version;
--> 1 [2] xids=1
UPDATE items SET price = -1 WHERE id = 1 RETURNING version;
--> 0 xids=1
UPDATE items SET version = 9 WHERE id = 1 RETURNING version;
--> 1 [9] xids=1
INSERT INTO items (id) VALUES (11), (12);
--> 0 xids=3
DELETE FROM items WHERE id = 12;
--> 0 xids=3
SELECT count(*), count(id), max(op), min(level) FROM audit;
--> 1 [7|6|UPDATE|ROW]
INSERT INTO strict_children VALUES (1, 1), (2, NULL);
--> 0 xids=1
INSERT INTO strict_children VALUES (3, 99);
--> error 23503 xids=1
UPDATE strict_children SET parent = 99 WHERE id = 1;
--> error 23503 xids=1
DELETE FROM parents WHERE id = 1;
--> error 23503 xids=1
UPDATE parents SET id = 100 WHERE id = 1;
--> error 23503 xids=1
UPDATE parents SET id = id, children = 1 WHERE id = 1;
--> 0 xids=1
INSERT INTO cascading VALUES (1, 2), (2, 2), (3, 3); INSERT INTO orphans VALUES (1, 2);
--> 0 xids=1
DELETE FROM parents WHERE id = 2; UPDATE parents SET id = 30 WHERE id = 3;
--> 0 xids=1
SELECT count(*), max(c.parent), max(o.parent) FROM cascading c, orphans o;
--> 1 [1|30|NULL]
BEGIN; INSERT INTO strict_children VALUES (4, 4);
--> 0 xids=1
/*b*/ INSERT INTO strict_children VALUES (5, 4);
--> 0 xids=1 multixacts=1
/*b*/ UPDATE parents SET children = 2 WHERE id = 4;
--> 0 xids=1 multixacts=1
SAVEPOINT s; UPDATE strict_children SET parent = parent WHERE id = 1;
--> 0 xids=1
COMMIT;
--> 0
BEGIN; SAVEPOINT s; INSERT INTO patient VALUES (1, 50); RELEASE s;
--> 0 xids=2
INSERT INTO parents VALUES (50); SAVEPOINT s; INSERT INTO patient VALUES (2, 99); ROLLBACK TO s;
--> 0 xids=1
COMMIT;
--> 0
BEGIN; INSERT INTO patient VALUES (3, 99);
--> 0 xids=1
COMMIT;
--> error 23503
BEGIN; INSERT INTO patient VALUES (3, 99); SET CONSTRAINTS ALL IMMEDIATE;
--> error 23503 xids=1
ROLLBACK; SELECT count(*) FROM patient;
--> 1 [1]
BEGIN; SAVEPOINT s; INSERT INTO patient VALUES (4, 5); RELEASE s; UPDATE parents SET children = 1 WHERE id = 5;
--> 0 xids=2
COMMIT;
--> 0
