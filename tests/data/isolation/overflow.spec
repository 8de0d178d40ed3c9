# A writer with more subxids than its cache holds, seen by readers and met by another writer.
setup
{
  CREATE TABLE counter (id int PRIMARY KEY, n int);
  CREATE TABLE trail (step int);
  CREATE FUNCTION bump(times int) RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    FOR i IN 1..times LOOP
      BEGIN
        INSERT INTO trail VALUES (i);
        UPDATE counter SET n = i WHERE id = 1 AND i = times;
      EXCEPTION WHEN unique_violation THEN NULL;
      END;
    END LOOP;
  END $$;
  INSERT INTO counter VALUES (1, 0), (2, 0);
}
teardown { DROP TABLE counter, trail; DROP FUNCTION bump; }

session writer
step overflow { BEGIN; SAVEPOINT outermost; SELECT bump(70); }
step undo     { ROLLBACK TO outermost; }
step commit   { COMMIT; }

session other
step later  { UPDATE counter SET n = 1 WHERE id = 2; }
step freeze { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step look   { SELECT n, (SELECT count(*) FROM trail) AS steps FROM counter WHERE id = 1; }
step change { UPDATE counter SET n = n + 100 WHERE id = 1; }
step end    { COMMIT; }

permutation overflow later look commit look
permutation overflow later freeze look commit look change end
permutation overflow later change commit look
permutation overflow later change undo commit look
