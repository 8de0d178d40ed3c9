\set id random(1, 100000)
\set page random_exponential(1, 2000, 6)
SELECT token FROM session WHERE id = :id;
INSERT INTO hit VALUES (:page, 1) ON CONFLICT (page) DO UPDATE SET n = hit.n + 1;
