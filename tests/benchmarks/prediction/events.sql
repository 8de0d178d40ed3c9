\set kind random(1, 50)
INSERT INTO event (kind, note) SELECT :kind, repeat('e', 60) FROM generate_series(1, 10);
