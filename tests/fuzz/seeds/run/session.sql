SET lock_timeout = '1ms';
CREATE TEMP TABLE IF NOT EXISTS scratch (a int) ON COMMIT DROP;
PREPARE p (int) AS SELECT v FROM t WHERE id = $1;
EXECUTE p (3);
DEALLOCATE p;
SELECT pg_advisory_xact_lock(1), nextval('c_id_seq'), pg_sleep(0.00001);
TRUNCATE c;
VACUUM t;
\sleep 10 us
