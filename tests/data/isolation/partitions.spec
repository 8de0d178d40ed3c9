# Rows that move between partitions, and the locks that pruning spares.
setup
{
  CREATE TABLE parcel (id int, zone int, note text, PRIMARY KEY (zone, id)) PARTITION BY RANGE (zone);
  CREATE TABLE near PARTITION OF parcel FOR VALUES FROM (MINVALUE) TO (10);
  CREATE TABLE far PARTITION OF parcel FOR VALUES FROM (10) TO (20) PARTITION BY LIST (id);
  CREATE TABLE far_one PARTITION OF far FOR VALUES IN (1);
  CREATE TABLE far_rest PARTITION OF far DEFAULT;
  INSERT INTO parcel VALUES (1, 1, 'new'), (2, 2, 'new'), (3, 15, 'new');
}
teardown { DROP TABLE parcel; }

session mover
setup        { BEGIN; }
step move    { UPDATE parcel SET zone = 12 WHERE id = 1 RETURNING tableoid::regclass, *; }
step close   { LOCK far_rest; }
step commit  { COMMIT; }

session clerk
step mark    { UPDATE parcel SET note = 'seen' WHERE id = 1; }
step upsert  { INSERT INTO parcel VALUES (1, 12, 'x') ON CONFLICT (zone, id) DO UPDATE SET note = 'again'; }
step nearby  { SELECT note FROM parcel WHERE zone < 10 AND id = 2; }
step all     { SELECT tableoid::regclass, * FROM parcel ORDER BY id; }
step nowhere { INSERT INTO parcel VALUES (9, 20, 'lost'); }
step astray  { UPDATE near SET zone = 11; }

permutation move mark commit all
permutation move upsert commit all
permutation close nearby all commit
permutation nowhere astray commit
