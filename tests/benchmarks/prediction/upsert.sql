\set page random(1, 2000)
INSERT INTO hit VALUES (:page, 1) ON CONFLICT (page) DO UPDATE SET n = hit.n + 1;
