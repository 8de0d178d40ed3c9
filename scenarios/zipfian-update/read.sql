\set aid random_zipfian(1, 100000 * :scale, :skew)
SELECT abalance FROM pgbench_accounts WHERE aid = :aid;
