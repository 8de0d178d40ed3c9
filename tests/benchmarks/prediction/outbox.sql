\set member random(1, 40000)
WITH changed AS (UPDATE member SET karma = karma + 1 WHERE id = :member RETURNING id)
INSERT INTO mail (member) SELECT id FROM changed;
