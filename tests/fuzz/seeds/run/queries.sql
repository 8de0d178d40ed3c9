INSERT INTO t VALUES (1, 2, 'a' || 'b') ON CONFLICT (id) DO UPDATE SET v = coalesce(excluded.v, 0) * 2 / 1 % 7;
WITH w AS (SELECT id FROM t WHERE v >= 0) SELECT count(*), max(w.id), sum(c.id) FROM w LEFT JOIN c ON c.t_id = w.id GROUP BY 1 + w.id;
SELECT DISTINCT CASE WHEN EXISTS (SELECT 1 FROM c) THEN abs(-v)::bigint ELSE length(note) END FROM t OFFSET 2;
UPDATE t SET note = NULL FROM c WHERE c.t_id = t.id AND NOT v = (SELECT min(g) FROM generate_series(1, 3) g);
