\set aid random_zipfian(1, 100000 * :scale, :skew)
UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :aid;
