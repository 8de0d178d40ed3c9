-- A pgbench script. \repeat is xactsim's one addition, and :savepoints comes from the scenario's parameters.
BEGIN;
\repeat :savepoints
\set aid random(1, 100000 * :scale)
SAVEPOINT item;
UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :aid;
RELEASE SAVEPOINT item;
\endrepeat
-- The first sleep makes this client ready, which starts the groups that come after it.
\sleep 3600 s
COMMIT;
