# One session, and the errors, warnings and rows of many small rules.
setup
{
  CREATE TABLE shop (id int PRIMARY KEY, code int UNIQUE DEFERRABLE, n int);
  CREATE TABLE sale (id int PRIMARY KEY, shop_id int REFERENCES shop DEFERRABLE INITIALLY DEFERRED, n int);
  CREATE TABLE log (id int, seen int CHECK (seen < 10));
  CREATE TABLE log_may (note text DEFAULT 'may') INHERITS (log);
  CREATE TABLE reading (day text, spot int, v int) PARTITION BY RANGE (day, spot);
  CREATE TABLE early PARTITION OF reading FOR VALUES FROM ('a', MINVALUE) TO ('m', 5);
  CREATE TABLE late PARTITION OF reading FOR VALUES FROM ('m', 5) TO (MAXVALUE, MAXVALUE);
  CREATE TABLE kind (k text, v int) PARTITION BY LIST (k);
  CREATE TABLE kind_ab PARTITION OF kind FOR VALUES IN ('a', 'b', NULL);
  CREATE TABLE kind_rest PARTITION OF kind DEFAULT;
  CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN RAISE NOTICE '% on %', TG_OP, TG_TABLE_NAME; IF TG_OP = 'DELETE' THEN RETURN OLD; END IF; RETURN NEW; END $$;
  CREATE TRIGGER tell BEFORE INSERT OR UPDATE OR DELETE ON kind FOR EACH ROW EXECUTE FUNCTION tell();
  CREATE FUNCTION touch(i int) RETURNS int LANGUAGE sql AS 'UPDATE shop SET n = -1 WHERE id = i RETURNING 1';
  INSERT INTO shop VALUES (1, 1, 0), (2, 2, 0);
  INSERT INTO log VALUES (1, 0);
  INSERT INTO log_may VALUES (2, 0), (3, 0);
}
teardown { DROP TABLE sale, shop, log_may, log, reading, kind; DROP FUNCTION tell, touch; }

session s
step begin     { BEGIN; }
step commit    { COMMIT; }
step rollback  { ROLLBACK; }
step save      { SAVEPOINT p; }
step back      { ROLLBACK TO p; }
step release   { RELEASE p; }
step swap      { UPDATE shop SET code = 3 - code; }
step clash     { UPDATE shop SET code = 1; }
step defer     { SET CONSTRAINTS ALL DEFERRED; }
step now       { SET CONSTRAINTS ALL IMMEDIATE; }
step mend      { UPDATE shop SET code = 7 WHERE id = 2; }
step orphan    { INSERT INTO sale VALUES (1, 9, 0); }
step retouch   { UPDATE sale SET n = 1; }
step adopt     { UPDATE sale SET shop_id = 1; }
step unsell    { DELETE FROM sale; }
step only      { SET TRANSACTION READ ONLY; }
step write     { SET TRANSACTION READ WRITE; }
step lock_row  { SELECT id FROM shop WHERE id = 1 FOR SHARE; }
step lock      { LOCK shop; }
step twice     { UPDATE shop SET n = touch(id) WHERE id = 1; }
step merge     { MERGE INTO shop USING (VALUES (1), (1)) AS s (id) ON shop.id = s.id WHEN MATCHED THEN DELETE; }
step heirs     { UPDATE log SET seen = id WHERE id > 1 RETURNING tableoid::regclass, *; SELECT * FROM log_may; }
step own       { DELETE FROM ONLY log; SELECT count(*) FROM log; SELECT count(*) FROM ONLY log; }
step by_ctid   { UPDATE shop SET n = 5 WHERE ctid = '(0,2)' RETURNING ctid, id; SELECT id FROM shop WHERE ctid = '(9,9)'; }
step days      { INSERT INTO reading VALUES ('m', 4, 1), ('m', 5, 2), ('z', 0, 3) RETURNING tableoid::regclass; }
step day_m     { SELECT v FROM reading WHERE day = 'm' ORDER BY v; SELECT max(v) FROM reading WHERE day <= 'm'; }
step no_day    { INSERT INTO reading VALUES (NULL, 1, 1); }
step kinds     { INSERT INTO kind VALUES ('a', 1), (NULL, 2), ('q', 3); }
step rekind    { UPDATE kind SET k = 'z' WHERE k = 'a'; }
step all_kinds { SELECT tableoid::regclass, * FROM kind WHERE k IN ('q', 'z') OR k IS NULL ORDER BY v; }
step empty     { TRUNCATE kind; SELECT count(*) FROM kind_rest; }
step reraise   { DO $$ BEGIN BEGIN PERFORM 1 / 0; EXCEPTION WHEN OTHERS THEN RAISE WARNING 'saw %', SQLSTATE; RAISE; END; END $$; }
step not_null  { DO $$ DECLARE n int NOT NULL := 1; BEGIN SELECT id INTO n FROM shop WHERE id = 9; END $$; }

permutation swap clash begin defer clash mend commit begin defer clash commit
permutation begin orphan retouch commit begin orphan adopt commit
permutation begin orphan unsell commit begin orphan save unsell back commit
permutation begin orphan save now back adopt now commit
permutation begin save only release swap only lock_row rollback begin only save write rollback
permutation only commit save lock begin begin rollback
permutation twice merge by_ctid reraise not_null
permutation heirs own
permutation days day_m no_day kinds rekind all_kinds empty
