CREATE TABLE t (id int PRIMARY KEY, v int NOT NULL CHECK (v < 100)) WITH (fillfactor = 50);
CREATE TABLE log (what text, id int);
INSERT INTO t SELECT g, g FROM generate_series(1, 20) g;
CREATE FUNCTION bump(key int, by_how_much int DEFAULT 1) RETURNS int LANGUAGE plpgsql AS $$
DECLARE result t.v%TYPE;
BEGIN
  UPDATE t SET v = v + by_how_much WHERE id = key RETURNING v INTO STRICT result;
  RETURN result;
EXCEPTION
  WHEN no_data_found THEN RETURN -1;
  WHEN integrity_constraint_violation THEN INSERT INTO log VALUES (SQLSTATE, key); RETURN -2;
END $$;
CREATE FUNCTION factorial_of(int) RETURNS bigint LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE n ALIAS FOR $1;
BEGIN RETURN CASE WHEN n <= 1 THEN 1 ELSE n * factorial_of(n - 1) END; END $$;
CREATE FUNCTION loops(OUT total int, OUT passes int) LANGUAGE plpgsql AS $$
DECLARE r record; whole t%ROWTYPE; x int;
BEGIN
  total := 0; passes = 0;
  <<outer_loop>> FOR i IN REVERSE 10..1 BY 3 LOOP
    FOR j IN 1..5 LOOP
      CONTINUE outer_loop WHEN j = 3;
      EXIT outer_loop WHEN i < 4;
      passes := passes + 1;
    END LOOP;
  END LOOP outer_loop;
  FOR r IN SELECT id, v AS value FROM t WHERE id > 17 LOOP total := total + r.value; END LOOP;
  SELECT * INTO whole FROM t WHERE id = 15;
  whole.v := whole.v * 2;
  FOREACH x IN ARRAY ARRAY[1, 2, whole.v] LOOP total := total + x; END LOOP;
  WHILE total % 10 <> 0 LOOP total := total + 1; END LOOP;
  CASE passes WHEN 1, 2 THEN total := 0; WHEN 6 THEN total := -total; ELSE NULL; END CASE;
  IF total > 0 THEN passes := 0; ELSIF EXISTS (SELECT FROM t WHERE id = passes) THEN passes := 60; END IF;
END $$;
CREATE FUNCTION evens(upto int) RETURNS TABLE (key int, half int) LANGUAGE plpgsql AS $$
BEGIN
  RETURN QUERY SELECT id, id / 2 FROM t WHERE id % 2 = 0 AND id <= upto ORDER BY id;
  key := 0; half := 0; RETURN NEXT;
END $$;
CREATE FUNCTION by_cursor() RETURNS int LANGUAGE plpgsql AS $$
DECLARE c CURSOR (low int) FOR SELECT id FROM t WHERE id > low ORDER BY id; d refcursor; n int; total int := 0;
BEGIN
  FOR r IN c(18) LOOP total := total + r.id; END LOOP;
  OPEN d FOR SELECT id FROM t WHERE id < 3;
  LOOP FETCH d INTO n; EXIT WHEN NOT FOUND; total := total + n; END LOOP;
  CLOSE d;
  RETURN total;
END $$;
CREATE FUNCTION dynamic(tab text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE n int; changed int; r record;
BEGIN
  EXECUTE format('UPDATE %I SET v = v WHERE id < $1', tab) USING 4;
  GET DIAGNOSTICS changed = ROW_COUNT;
  EXECUTE 'SELECT count(*) FROM ' || tab INTO n;
  FOR r IN EXECUTE 'SELECT 1 AS one, id FROM t WHERE id = 7' LOOP n := n + r.id; END LOOP;
  RETURN n * 10 + changed;
END $$;
CREATE FUNCTION value_of(key int) RETURNS int LANGUAGE sql STABLE AS 'SELECT v FROM t WHERE id = key';
CREATE FUNCTION twice(n int) RETURNS int RETURN n * 2;
CREATE FUNCTION logged(n int) RETURNS bigint BEGIN ATOMIC INSERT INTO log VALUES ('sql', n); SELECT count(*) FROM log; END;
CREATE PROCEDURE batches(n int, INOUT done int) LANGUAGE plpgsql AS $$
BEGIN
  FOR i IN 1..n LOOP
    PERFORM bump(i);
    IF i % 2 = 0 THEN COMMIT; done := done + 1; ELSE ROLLBACK; END IF;
  END LOOP;
END $$;
-- transcript
SELECT bump(1), bump(by_how_much => 5, key => 2);
--> 1 [2|7] xids=3
SELECT bump(999);
--> 1 [-1]
SELECT bump(3, 500);
--> 1 [-2] xids=1
SELECT * FROM log;
--> 1 [23514|3]
SELECT sum(bump(id)) FROM t WHERE id <= 5;
--> 1 [26] xids=6
SELECT bump(6), value_of(6), (SELECT v FROM t WHERE id = 6);
--> 1 [7|6|6] xids=2
SELECT false AND bump(7) > 0, CASE WHEN true THEN 1 ELSE bump(7) END, coalesce(1, bump(7));
--> 1 [f|1|1]
SELECT factorial_of(10), factorial_of(NULL), twice(value_of(10));
--> 1 [3628800|NULL|20]
SELECT * FROM loops();
--> 1 [-90|60]
SELECT count(*), sum(half) FROM evens(9);
--> 1 [5|10]
SELECT by_cursor();
--> 1 [42]
SELECT dynamic('t');
--> 1 [273] xids=1
SELECT logged(1);
--> 1 [2] xids=1
CALL batches(5, 10);
--> 1 [12] xids=10
BEGIN; CALL batches(1, 0);
--> error 2D000 xids=2
ROLLBACK;
--> 0
DO $$ BEGIN FOR i IN 1..1000 LOOP BEGIN NULL; EXCEPTION WHEN OTHERS THEN NULL; END; END LOOP; END $$;
--> 0
DO $$ BEGIN FOR i IN 1..3 LOOP INSERT INTO log VALUES ('do', i); COMMIT; END LOOP; END $$;
--> 0 xids=3
DO $$ BEGIN COMMIT; EXCEPTION WHEN division_by_zero THEN NULL; END $$;
--> error 2D000
DO $$ BEGIN
  BEGIN
    UPDATE t SET v = 50 WHERE id = 12;
    BEGIN UPDATE t SET v = 60 WHERE id = 13; RAISE EXCEPTION 'no %', 1 USING ERRCODE = 'unique_violation';
    EXCEPTION WHEN division_by_zero THEN NULL; END;
  EXCEPTION WHEN SQLSTATE '23505' THEN UPDATE t SET v = v + 70 WHERE id = 12; END;
  END $$;
--> 0 xids=3
SELECT sum(v) FROM t WHERE id IN (12, 13);
--> 1 [95]
DO $$ BEGIN INSERT INTO t VALUES (1, 1); EXCEPTION WHEN unique_violation THEN RAISE; END $$;
--> error 23505 xids=2
DO $$ BEGIN RAISE 'plain'; END $$;
--> error P0001
DO $$ BEGIN ASSERT 1 = 2; EXCEPTION WHEN OTHERS THEN NULL; END $$;
--> error P0004
DO $$ DECLARE n int; BEGIN SELECT id INTO STRICT n FROM t; END $$;
--> error P0003
DO $$ BEGIN CASE 1 WHEN 2 THEN NULL; END CASE; END $$;
--> error 20000
DO $$ DECLARE n int := 0; BEGIN CALL batches(2, n); INSERT INTO log VALUES ('called', n); END $$;
--> 0 xids=5
SELECT id FROM log WHERE what = 'called';
--> 1 [1]
DO $$ BEGIN
  FOR i IN 1..3 LOOP EXECUTE format('CREATE TEMP TABLE part%s (a int) ON COMMIT DROP', i); END LOOP;
  END $$;
--> 0 xids=1
