CREATE TABLE t (id int PRIMARY KEY, v int NOT NULL) WITH (fillfactor = 50);
INSERT INTO t SELECT g, 0 FROM generate_series(1, 100) g;
CREATE SEQUENCE tickets START 10 INCREMENT 5;
-- transcript
SAVEPOINT outside;
--> error 25P01
COMMIT;
--> 0
BEGIN; SAVEPOINT a; SAVEPOINT b; SAVEPOINT a;
--> 0
UPDATE t SET v = 1 WHERE id = 1;
--> 0 xids=4
RELEASE a; ROLLBACK TO a; SELECT v FROM t WHERE id = 1;
--> 1 [0]
RELEASE b;
--> error 3B001
SELECT 1;
--> error 25P02
ROLLBACK TO nowhere;
--> error 3B001
ROLLBACK TO a; UPDATE t SET v = 2 WHERE id = 1;
--> 0 xids=1
INSERT INTO t VALUES (1, 0);
--> error 23505
SAVEPOINT c;
--> error 25P02
COMMIT;
--> 0
SELECT v FROM t WHERE id = 1;
--> 1 [0]
UPDATE t SET v = 3 WHERE id = 1; SELECT 1 / 0;
--> error 22012 xids=1
UPDATE t SET v = v + 4 WHERE id = 1; COMMIT; UPDATE t SET v = 5 WHERE id = 1; SELECT 1 / 0;
--> error 22012 xids=2
UPDATE t SET v = v + 1 WHERE id = 1; BEGIN; SELECT v FROM t WHERE id = 1;
--> 1 [5] xids=1
ROLLBACK; SELECT v FROM t WHERE id = 1;
--> 1 [4]
BEGIN; SAVEPOINT a; SELECT txid_current_if_assigned();
--> 1 [NULL]
SELECT txid_current() > 0;
--> 1 [t] xids=1
ROLLBACK;
--> 0
BEGIN READ ONLY; UPDATE t SET v = 1 WHERE id = 2;
--> error 25006
ROLLBACK AND CHAIN; SELECT id FROM t WHERE id = 2 FOR UPDATE;
--> 1 [2] xids=1
ROLLBACK;
--> 0
BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT v FROM t WHERE id = 5;
--> 1 [0]
/*b*/ UPDATE t SET v = 9 WHERE id IN (5, 6); INSERT INTO t VALUES (200, 0);
--> 0 xids=1
SELECT v FROM t WHERE id = 5;
--> 1 [0]
SAVEPOINT s; UPDATE t SET v = 1 WHERE id = 5;
--> error 40001 xids=2
ROLLBACK TO s; SELECT v FROM t WHERE id = 6 FOR SHARE;
--> error 40001
ROLLBACK TO s; INSERT INTO t VALUES (200, 1) ON CONFLICT DO NOTHING;
--> error 40001
ROLLBACK;
--> 0
BEGIN; SELECT v FROM t WHERE id = 5; SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
--> error 25001
ROLLBACK;
--> 0
SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL REPEATABLE READ;
--> 0
BEGIN; SELECT v FROM t WHERE id = 7;
--> 1 [0]
/*b*/ UPDATE t SET v = 9 WHERE id = 7;
--> 0 xids=1
SELECT v FROM t WHERE id = 7;
--> 1 [0]
COMMIT; RESET ALL;
--> 0
BEGIN; SELECT id FROM t WHERE id <= 2 FOR UPDATE;
--> 2 [2] xids=1
/*b*/ SELECT id FROM t ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED;
--> 1 [3] xids=1
/*b*/ SELECT id FROM t WHERE id = 1 FOR KEY SHARE NOWAIT;
--> error 55P03
/*b*/ SET lock_timeout = '5ms'; UPDATE t SET v = 1 WHERE id = 1;
--> error 55P03 xids=1
/*b*/ BEGIN; SET LOCAL statement_timeout = 50; SELECT pg_sleep(1);
--> error 57014
/*b*/ ROLLBACK; SELECT 1 FROM pg_sleep(0.06);
--> 1 [1]
SAVEPOINT s; UPDATE t SET v = 1 WHERE id = 1;
--> 0 xids=1 multixacts=1
COMMIT;
--> 0
BEGIN; SELECT id FROM t WHERE id = 9 FOR SHARE;
--> 1 [9] xids=1
/*b*/ SELECT id FROM t WHERE id = 9 FOR SHARE;
--> 1 [9] xids=1 multixacts=1
LOCK t IN SHARE MODE;
--> 0
/*b*/ BEGIN; LOCK t IN ROW EXCLUSIVE MODE NOWAIT;
--> error 55P03
/*b*/ ROLLBACK;
--> 0
LOCK t;
--> 0
COMMIT;
--> 0
SELECT pg_try_advisory_lock(1), pg_try_advisory_xact_lock(2);
--> 1 [t|t]
/*b*/ SELECT pg_try_advisory_xact_lock(1), pg_try_advisory_xact_lock(2);
--> 1 [f|t]
SELECT pg_advisory_unlock(1), pg_advisory_unlock(2);
--> 1 [t|f]
SELECT currval('tickets');
--> error 55000
SELECT nextval('tickets');
--> 1 [10] xids=1
SELECT nextval('tickets');
--> 1 [15]
SELECT max(nextval('tickets')) FROM generate_series(1, 30);
--> 1 [165]
SELECT nextval('tickets'), nextval('tickets');
--> 1 [170|175] xids=1
NOTIFY news;
--> 0 xids=1
BEGIN; SAVEPOINT s; NOTIFY news; ROLLBACK TO s; COMMIT;
--> 0
