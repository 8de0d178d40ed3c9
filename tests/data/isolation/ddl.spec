# Whom each kind of DDL waits for, and whom it holds up.
setup
{
  CREATE TABLE shelf (id int PRIMARY KEY, load int);
  CREATE TABLE crate (id int PRIMARY KEY, shelf_id int);
  CREATE INDEX shelf_load ON shelf (load);
  CREATE SEQUENCE label CACHE 10;
  INSERT INTO shelf VALUES (1, 0);
}
teardown { DROP TABLE crate, shelf; DROP SEQUENCE label; }

session app
step read  { BEGIN; SELECT load FROM shelf WHERE id = 1; }
step write { BEGIN; UPDATE shelf SET load = 1 WHERE id = 1; }
step draw  { BEGIN; SELECT nextval('label') > 0 AS drawn; }
step done  { COMMIT; }

session admin
step options { ALTER TABLE shelf SET (fillfactor = 70); }
step key     { ALTER TABLE crate ADD FOREIGN KEY (shelf_id) REFERENCES shelf; }
step build   { CREATE INDEX CONCURRENTLY ON shelf (id, load); }
step drop    { DROP INDEX CONCURRENTLY shelf_load; }
step reindex { REINDEX TABLE shelf; }
step restart { ALTER SEQUENCE label RESTART WITH 50; SELECT nextval('label'); }
step hurry   { BEGIN; LOCK shelf NOWAIT; }
step give_up { ROLLBACK; }

permutation write options key done
permutation read key build drop done
permutation write build done
permutation read reindex done
permutation draw restart done
permutation read hurry give_up done give_up
